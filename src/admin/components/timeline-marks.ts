// The shapes that stand for runs on the timeline.

import type { Run } from '../../index.js';
import { hasFailed, isLate, wasDropped } from '../run-facts.js';
import { html } from '../ui/html.js';

/** Each mark's label and SVG path. Of two in one column, the later in this list is shown. */
export const MARKS = {
  coming: ['Coming', 'M0-3a3 3 0 1 0 .01 0z'],
  suspended: ['Suspended', 'M-5-6h3.5v12h-3.5zM1.5-6h3.5v12h-3.5z'],
  ok: ['On time', 'M-1.5-6h3v12h-3z'],
  dropped: ['Skipped or cancelled', 'M-4-1.5h8v3h-8z'],
  late: ['Late', 'M0-7l7 12h-14z'],
  caught: ['Caught up', 'M0-7l7 7-7 7-7-7z'],
  running: ['Running', 'M-5-7l12 7-12 7z'],
  failed: ['Failed', 'M-4.5-8L0-3.5 4.5-8 8-4.5 3.5 0 8 4.5 4.5 8 0 3.5-4.5 8-8 4.5-3.5 0-8-4.5z'],
} as const;
export type MarkName = keyof typeof MARKS;
const MARK_NAMES = Object.keys(MARKS) as MarkName[];

export function markOf(run: Run): MarkName {
  if (hasFailed(run)) return 'failed';
  if (wasDropped(run)) return 'dropped';
  if (run.status === 'running') return 'running';
  if (run.status === 'suspended' && !isLate(run)) return 'suspended';
  return run.caughtUp ? 'caught' : isLate(run) ? 'late' : 'ok';
}

export const rankOf = (run: Run) => MARK_NAMES.indexOf(markOf(run));

export const shape = (name: MarkName) => html`<path class="${name}" d="${MARKS[name][1]}"/>`;

const legendItem = (name: MarkName) =>
  html`<li><svg viewBox="-9 -9 18 18" aria-hidden="true">${shape(name)}</svg>${MARKS[name][0]}</li>`;

export const LEGEND = html`<ul class="legend">${MARK_NAMES.toReversed().map(legendItem)}</ul>`;
