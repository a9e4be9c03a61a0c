import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { promisify } from 'node:util';
import type { Entry } from '../ledger/ledger.js';
import { pack } from './codec.js';
import { createPrivateFile, succeeds, syncFolder, unless } from './folder.js';
import { FORMAT_VERSION, frame, frameHeader, HEADER_BYTES } from './lines.js';
import { draftPath, journalPath, latestGeneration, namesIn } from './names.js';

const SLICE_CHARACTERS = 64 * 1024;
/** A draft that has not grown for this long has lost its writer. */
const DRAFT_STALE_MS = 3000;

const fdatasync = promisify(fs.fdatasync);

export interface Successor {
  generation: number;
  snapshot: Iterable<Entry>;
  /** The inode of the old journal, if there is one. */
  replaces: number | undefined;
  /**
   * Called once the snapshot is written. Seals the old journal, and gives the lines that it has
   * gained since the snapshot, or null to give up.
   */
  sealPrevious(): { tail: Buffer; follows: string | null } | null;
}

/**
 * Writes the next journal under a draft name, and publishes it by a link, which fails if the name
 * is taken. So of any number of writers one wins, and nobody sees a part of a journal.
 * Gives the size of the snapshot.
 */
export async function writeSuccessor(dir: string, successor: Successor): Promise<number> {
  const id = randomBytes(8).toString('hex');
  const draft = draftPath(dir, id);
  const fd = createPrivateFile(draft);
  try {
    let text = ' '.repeat(HEADER_BYTES);
    for (const entry of successor.snapshot) {
      text += frame('s', JSON.stringify(pack(entry)));
      if (text.length < SLICE_CHARACTERS) continue;
      fs.writeFileSync(fd, text);
      text = '';
      await setImmediate();
    }
    fs.writeFileSync(fd, text);
    const snapshotEnd = fs.fstatSync(fd).size;
    // All writers wait from the seal to the link, so a large snapshot is synced before the seal.
    if (snapshotEnd > 4 * SLICE_CHARACTERS) await fdatasync(fd);

    const sealed = successor.sealPrevious();
    if (sealed === null) return snapshotEnd;
    const { tail, follows } = sealed;
    fs.writeFileSync(fd, tail);
    const resumeAt = snapshotEnd + tail.length;
    const { generation, replaces } = successor;
    const header = { visitcron: FORMAT_VERSION, id, follows, replaces, snapshotEnd, resumeAt };
    // As bytes, since Deno ignores the position that is given with a string.
    fs.writeSync(fd, Buffer.from(frameHeader(header)), 0, HEADER_BYTES, 0);
    await fdatasync(fd);
    const path = journalPath(dir, generation);
    const won = succeeds(['EEXIST', 'ENOENT'], () => fs.linkSync(draft, path));
    // The name was free only because others have gone past it.
    const superseded = () => (latestGeneration(dir) > generation ? [path] : []);
    if (won && superseded().length > 0) await removeObsolete(dir, superseded);
    return snapshotEnd;
  } finally {
    fs.closeSync(fd);
    fs.rmSync(draft, { force: true });
  }
}

function draftAges(dir: string): [path: string, age: number][] {
  return namesIn(dir)
    .filter((name) => name.endsWith('.tmp'))
    .map((name) => {
      const path = join(dir, name);
      const stats = fs.statSync(path, { throwIfNoEntry: false });
      // A draft whose writer died after linking it is the journal itself, and so never looks old.
      const changedAt = stats?.nlink === 1 ? stats.mtimeMs : 0;
      return [path, Math.abs(Date.now() - changedAt)];
    });
}

/** Whether some process is writing a successor now. */
export function hasLiveDraft(dir: string): boolean {
  return draftAges(dir).some(([, age]) => age < DRAFT_STALE_MS);
}

/** Removes the older journals that `find` gives, in its order, and the drafts of writers that died. */
export async function removeObsolete(dir: string, find: () => string[]): Promise<void> {
  let journals = find();
  if (journals.length > 0) {
    await syncFolder(dir);
    // Meanwhile another file may have taken one of the names.
    const still = find();
    journals = journals.filter((path) => still.includes(path));
  }
  const drafts = draftAges(dir).flatMap(([path, age]) => (age > 10 * DRAFT_STALE_MS ? path : []));
  await Promise.all([
    ...journals.map(removeNow),
    ...drafts.map((path) => rm(path, { force: true })),
  ]);
}

/** The name goes at once. Freeing the blocks takes too long for the event loop, so that waits. */
async function removeNow(path: string): Promise<void> {
  const fd = unless(['ENOENT'], () => fs.openSync(path, 'r'));
  if (fd === undefined) return;
  try {
    fs.rmSync(path, { force: true });
  } finally {
    await promisify(fs.close)(fd);
  }
}
