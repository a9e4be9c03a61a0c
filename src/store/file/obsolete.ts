import * as fs from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { goneCodes, heldCodes } from '../../model/held-files.js';
import { codeOf, discard, statIfThere, syncFolder, unless } from './folder.js';
import { namesIn } from './names.js';
import { oldGenerations } from './old-journals.js';
import { spentBallots } from './publish.js';

/** A draft that has not grown for this long has lost its writer. */
const DRAFT_STALE_MS = 3000;
/** Of a journal or of one of the store's small files. The folder may hold the site's files too. */
const DRAFT = /^(draft-|((idle|parsed|site)\.json|\.gitignore|\.htaccess|web\.config)\.)\w+\.tmp$/;

/** With `linkedAreOld`, a draft that has been published counts as old however recent it is. */
function draftAges(dir: string, linkedAreOld = true): [path: string, age: number][] {
  return namesIn(dir)
    .filter((name) => DRAFT.test(name))
    .map((name) => {
      const path = join(dir, name);
      const stats = statIfThere(path);
      // A published draft is a second name of the journal, so every entry renews its time.
      const changedAt = stats && (stats.nlink === 1 || !linkedAreOld) ? stats.mtimeMs : 0;
      return [path, Math.abs(Date.now() - changedAt)];
    });
}

/** Whether some process is writing the next journal now. */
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
  const freeing: Promise<void>[] = [];
  // A leftover is recognised by the header of the next journal. So if another process holds one
  // and it cannot be deleted, those after it stay too.
  for (const path of journals) if (!unlink(path, freeing)) break;
  const others = [...drafts, ...spentBallots(dir)].map((path) =>
    rm(path, { force: true }).catch((error) => {
      if (!heldCodes().includes(codeOf(error) ?? '')) throw error;
    }),
  );
  await Promise.all([...freeing, ...others]);
}

/** A file that another process holds is left to `removeObsolete`. */
export async function removeNow(path: string): Promise<void> {
  const freeing: Promise<void>[] = [];
  unlink(path, freeing);
  await Promise.all(freeing);
}

/**
 * The name goes at once. Freeing the blocks takes too long for the event loop, so that is added to
 * `freeing`. False if another process holds the file.
 */
function unlink(path: string, freeing: Promise<void>[]): boolean {
  const fd = unless(heldCodes(), () => unless(goneCodes(), () => fs.openSync(path, 'r')) ?? null);
  if (typeof fd !== 'number') return fd === null;
  try {
    return discard(path);
  } finally {
    freeing.push(promisify(fs.close)(fd));
  }
}
