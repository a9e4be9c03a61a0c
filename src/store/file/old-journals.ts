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
 * Gives each journal that is out of use and is no leftover of a compaction, such as a backup that
 * was copied over the folder, a name that nothing deletes. True if there was one.
 */
export function setAsideOldJournals(dir: string): boolean {
  let hasMoved = false;
  for (const { generation, isLeftover } of oldJournals(dir)) {
    if (isLeftover) continue;
    const kept = join(dir, `set-aside-${generation}-${randomBytes(4).toString('hex')}.log`);
    if (succeeds(['ENOENT'], () => rename(journalPath(dir, generation), kept))) hasMoved = true;
  }
  return hasMoved;
}

/** The journals that compactions have left. They may be deleted, oldest first as they are given. */
export function leftoverJournals(dir: string): string[] {
  const leftovers = [...oldJournals(dir)].filter(({ isLeftover }) => isLeftover);
  return leftovers.map(({ generation }) => journalPath(dir, generation));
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

/**
 * The journals that a higher number has put out of use, oldest first. The list ends at one that
 * another process holds, which can be told from a backup later only if the next is still there.
 */
function* oldJournals(dir: string): Generator<{ generation: number; isLeftover: boolean }> {
  for (const generation of oldGenerations(dir)) {
    if (!statIfThere(journalPath(dir, generation))) continue;
    const check = () => unless(['ENOENT'], () => wasCompacted(dir, generation)) ?? false;
    const isLeftover = unless(heldCodes(), check);
    if (isLeftover === undefined) return;
    yield { generation, isLeftover };
  }
}

/** Whether the next journal was made from this very file, and so has all of its state. */
function wasCompacted(dir: string, generation: number): boolean {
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
  // A backup that was made with hard links has the seal too. If it was copied back, it has another
  // inode. If it was moved or linked back, its ctime is later than its mtime. But the same goes for
  // a damaged journal, which is linked as a copy, and for one that is being backed up right now.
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
