import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { heldCodes } from '../../model/held-files.js';
import type { Problem } from '../../model/problem.js';
import { rename, statIfThere, succeeds, unless } from './folder.js';
import { HEADER_BYTES, readHeader, SEAL } from './lines.js';
import { draftPath, generationOf, journalPath, namesIn } from './names.js';

const SLICE_BYTES = 64 * 1024;

export const HOW_TO_RESTORE =
  'stop the site, delete every journal-*.log in its folder, and rename this file to journal-1.log';

/**
 * Sorts the journals that a higher number has put out of use. Gives the leftovers of compactions,
 * oldest first, which may be deleted in that order. Any other, such as a backup that was copied
 * over the folder, is set aside under a name that nothing deletes.
 */
export function sortOldJournals(dir: string): { leftovers: string[]; setAside: boolean } {
  const leftovers: string[] = [];
  let setAside = false;
  for (const generation of oldGenerations(dir)) {
    const path = journalPath(dir, generation);
    const verdict = judge(dir, generation);
    if (verdict === 'held') break;
    if (verdict === 'gone') continue;
    if (verdict === 'leftover') leftovers.push(path);
    else {
      const kept = join(dir, `set-aside-${generation}-${randomBytes(4).toString('hex')}.log`);
      if (succeeds(['ENOENT'], () => rename(path, kept))) setAside = true;
    }
  }
  return { leftovers, setAside };
}

/** The same leftovers, with any other journal left where it is. */
export function leftoverJournals(dir: string): string[] {
  const leftovers: string[] = [];
  for (const generation of oldGenerations(dir)) {
    const verdict = judge(dir, generation);
    if (verdict === 'held') break;
    if (verdict === 'leftover') leftovers.push(journalPath(dir, generation));
  }
  return leftovers;
}

export function oldGenerations(dir: string): number[] {
  const generations = namesIn(dir).flatMap((name) => generationOf(name) || []);
  return generations.sort((a, b) => a - b).slice(0, -1);
}

export function setAsideReports(dir: string): Problem[] {
  const message = `The folder held two states, as when a backup is copied over it. The one with the higher journal number is in use, and this one is not. To use this one, ${HOW_TO_RESTORE}. Slots and tasks that have run since it was saved will then run again. To go on as it is, delete this file.`;
  return namesIn(dir)
    .filter((name) => /^set-aside-.*\.log$/.test(name))
    .map((name) => ({ level: 'error', kind: 'store', file: join(dir, name), message }));
}

/** One that another process holds cannot be judged yet, and will need its successor for that. */
function judge(dir: string, generation: number): 'gone' | 'held' | 'leftover' | 'other' {
  if (!statIfThere(journalPath(dir, generation))) return 'gone';
  const verdict = () =>
    unless(['ENOENT'], () => isLeftover(dir, generation)) ? 'leftover' : 'other';
  return unless(heldCodes(), verdict) ?? 'held';
}

function isLeftover(dir: string, generation: number): boolean {
  const path = journalPath(dir, generation);
  const id = headerOf(path)?.id;
  // A stalled writer has published an old number again, and has not yet taken it back.
  if (id && fs.existsSync(draftPath(dir, id))) return true;
  const next = headerOf(journalPath(dir, generation + 1));
  // Asked first, since its writer deletes this journal before that name.
  const isJustReplaced = !!next && fs.existsSync(draftPath(dir, next.id));
  const { ino, size, ctimeMs, mtimeMs } = fs.statSync(path);
  if (!isSealed(path, size)) return false;
  // Format 1 does not say which file a journal replaces, and nor does a damaged header.
  if (next?.replaces === undefined) return true;
  // A hard-linked backup shares the seal. Copied back it is another file, and moved or linked back
  // it has changed since its last write, as has a damaged journal by getting its second name.
  // So has one that a backup linked to in the moment in which it was replaced.
  return next.replaces === ino && (ctimeMs === mtimeMs || next.follows === null || isJustReplaced);
}

/** The seal is last, but for lines that came too late, so the search goes backwards. */
function isSealed(path: string, size: number): boolean {
  const seal = ` ${SEAL}\n`;
  for (let end = size; end > 0; end -= SLICE_BYTES) {
    const slice = read(path, Math.max(0, end - SLICE_BYTES), SLICE_BYTES + seal.length);
    if (slice.includes(seal)) return true;
  }
  return false;
}

function headerOf(path: string) {
  return readHeader(read(path, 0, HEADER_BYTES));
}

function read(path: string, start: number, length: number): Buffer {
  const buffer = Buffer.alloc(length);
  const fd = fs.openSync(path, 'r');
  try {
    fs.readSync(fd, buffer, 0, length, start);
    return buffer;
  } finally {
    fs.closeSync(fd);
  }
}
