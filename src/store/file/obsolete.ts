import * as fs from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { syncFolder, unless } from './folder.js';
import { namesIn } from './names.js';
import { oldGenerations } from './old-journals.js';
import { spentBallots } from './publish.js';

/** A draft that has not grown for this long has lost its writer. */
const DRAFT_STALE_MS = 3000;

function draftAges(dir: string, linkedAreOld = true): [path: string, age: number][] {
  return namesIn(dir)
    .filter((name) => name.endsWith('.tmp'))
    .map((name) => {
      const path = join(dir, name);
      const stats = fs.statSync(path, { throwIfNoEntry: false });
      // A draft whose writer died after linking it is the journal itself, and so never looks old.
      const changedAt = stats && (stats.nlink === 1 || !linkedAreOld) ? stats.mtimeMs : 0;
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
  // A published draft's name marks the journal before it as a leftover, and so has to outlast that.
  const ages = draftAges(dir, oldGenerations(dir).length <= journals.length);
  const drafts = ages.flatMap(([path, age]) => (age > 10 * DRAFT_STALE_MS ? path : []));
  await Promise.all([
    ...journals.map(removeNow),
    ...[...drafts, ...spentBallots(dir)].map((path) => rm(path, { force: true })),
  ]);
}

/** The name goes at once. Freeing the blocks takes too long for the event loop, so that waits. */
export async function removeNow(path: string): Promise<void> {
  const fd = unless(['ENOENT'], () => fs.openSync(path, 'r'));
  if (fd === undefined) return;
  try {
    fs.rmSync(path, { force: true });
  } finally {
    await promisify(fs.close)(fd);
  }
}
