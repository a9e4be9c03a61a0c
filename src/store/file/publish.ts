import * as fs from 'node:fs';
import { join } from 'node:path';
import { retryWhileHeld } from '../../model/held-files.js';
import { giveToOwner, NO_LINKS, succeeds, unless } from './folder.js';
import { draftPath, journalPath, latestGeneration, namesIn } from './names.js';

const ballotPath = (dir: string, generation: number) => join(dir, `ballot-${generation}`);

/**
 * Gives a finished draft the journal's name, unless another has it. Of any number of writers, one
 * wins. False if this one is known to have lost.
 */
export function publishDraft(dir: string, id: string, generation: number): boolean {
  const link = () =>
    retryWhileHeld(() => fs.linkSync(draftPath(dir, id), journalPath(dir, generation)));
  const won = unless(NO_LINKS, () => succeeds(['EEXIST', 'ENOENT'], link));
  return won ?? unless(['ENOENT'], () => elect(dir, id, generation)) ?? false;
}

/**
 * For a file system with no hard links. A rename would replace a journal that is in use, so writers
 * first agree on one draft: each appends its id to a ballot, and each renames the first draft on it
 * that still exists. A draft can be renamed only once, and a writer that dies holds up nobody.
 */
function elect(dir: string, id: string, generation: number): boolean {
  const ballot = ballotPath(dir, generation);
  fs.appendFileSync(ballot, `\n${id}\n`, { mode: 0o600 });
  giveToOwner(ballot);
  for (const candidate of fs.readFileSync(ballot, 'latin1').match(/^\w+$/gm) ?? []) {
    const rename = () => fs.renameSync(draftPath(dir, candidate), journalPath(dir, generation));
    const won = retryWhileHeld(() => {
      // Asked anew each time, since a draft that is gone may have become the journal.
      if (latestGeneration(dir) >= generation) return false;
      return succeeds(['ENOENT'], rename) || undefined;
    });
    if (won !== undefined) return won;
  }
  return false;
}

/** The ballots for journals that have been published. */
export function spentBallots(dir: string): string[] {
  const generations = namesIn(dir).flatMap(
    (name) => Number(/^ballot-(\d+)$/.exec(name)?.[1]) || [],
  );
  const spent = generations.filter((generation) => generation <= latestGeneration(dir));
  return spent.map((generation) => ballotPath(dir, generation));
}
