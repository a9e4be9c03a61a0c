import { oneLine, sanitize, widthOf, wrap } from './text.js';

export interface Row {
  cells: string[];
  /** Shown beneath the cells, behind a bar that no row starts with. */
  notes?: (string | null | false | undefined)[];
}

const GAP = '  ';
const GUTTER = '  | ';
/** With less room than this, the last column moves beneath its row. */
const NARROWEST = 24;

/** A terminal would continue a long line at its left edge, where it could pass for a row. */
const terminalWidth = () => process.stdout.columns || Infinity;

const pad = (cell: string, width: number) => cell + ' '.repeat(width - widthOf(cell));

export function noteLines(notes: Row['notes'] = []): string[] {
  const room = Math.max(terminalWidth() - GUTTER.length, 1);
  return notes
    .flatMap((note) => (note ? sanitize(note).trimEnd().split('\n') : []))
    .flatMap((line) => wrap(line.replaceAll('\t', '    '), room))
    .map((line) => (GUTTER + line).trimEnd());
}

/** Lines that are safe to print, whatever the cells and notes hold. */
export function table(heads: string[], rows: Row[], whenEmpty: string): string[] {
  if (rows.length === 0) return [whenEmpty];
  const grid = [heads, ...rows.map(({ cells }) => cells.map(oneLine))];
  const widths = heads
    .slice(0, -1)
    .map((_, at) => grid.reduce((most, cells) => Math.max(most, widthOf(cells[at] ?? '')), 0));
  const indent = widths.reduce((sum, width) => sum + width + GAP.length, 0);
  const room = terminalWidth() - indent;

  return grid.flatMap((cells, index) => {
    const lead = widths.map((width, at) => pad(cells[at] ?? '', width) + GAP).join('');
    const last = cells[widths.length] ?? '';
    const notes = rows[index - 1]?.notes ?? [];
    if (room < NARROWEST) return [lead.trimEnd(), ...noteLines([index > 0 && last, ...notes])];
    const parts = wrap(last, room).map((part, at) => (at ? ' '.repeat(indent) : lead) + part);
    return [...parts.map((line) => line.trimEnd()), ...noteLines(notes)];
  });
}
