import { readFileSync } from 'node:fs';
import { INI_FIELDS, isIni } from './ext-ini.js';
import { iniLines, pairsOf, splitEntry } from './ini.js';
import { decode } from './text.js';

/**
 * A definition file as a bundle carries it, with one character for each byte. What defines no job
 * is left out, since comments and BadBlue's own settings can hold passwords. Lines keep their numbers.
 */
export function bundledCopy(file: string): string {
  const bytes = readFileSync(file);
  const text = decode(bytes);
  const kept = isIni(file) ? schedulingOf(text) : withoutComments(text);
  // The BOM overrules the encoding that the file declares.
  return (kept === text ? bytes : Buffer.from(`\uFEFF${kept}`)).toString('latin1');
}

function withoutComments(xml: string): string {
  return xml.replace(/<!\[CDATA\[.*?\]\]>|<!--(.*?)-->/gs, (whole, comment?: string) =>
    comment === undefined ? whole : `<!--${comment.replace(/[^\n]/g, '')}-->`,
  );
}

function schedulingOf(ini: string): string {
  let previous = '';
  const lines = Array.from(iniLines(ini), ({ section, text }) => {
    const isHeading = section !== previous;
    previous = section;
    if (isHeading) return `[${section}]`;
    const [key, value = ''] = splitEntry(text) ?? [];
    if (section === 'sched' && key) return `${key}=${knownFields(value)}`;
    const isSwitch = section === 'flds' && key?.toLowerCase() === 'scheduling';
    return isSwitch ? text.replace(/[;#].*/, '') : '';
  });
  return lines.join('\n');
}

function knownFields(job: string): string {
  try {
    const known = [...pairsOf(job)].filter(([name]) => INI_FIELDS.includes(name));
    return known.map(([, , written]) => written).join(' ');
  } catch {
    // The reader reports the line, and no bundle is written while it does.
    return '';
  }
}
