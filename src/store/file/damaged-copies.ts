import { constants, linkSync } from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Problem } from '../../model/problem.js';
import { codeOf, discard, NO_LINKS, statIfThere, succeeds, unless } from './folder.js';
import type { JournalFile } from './journal-file.js';
import { namesIn } from './names.js';
import { HOW_TO_RESTORE } from './old-journals.js';

const KEPT = 5;
const REPORTED_MS = 24 * 3600_000;

/** Newest first. */
function damagedCopies(dir: string): { path: string; at: number }[] {
  return namesIn(dir)
    .filter((name) => /^damaged-\d+-\w+\.log$/.test(name))
    .map((name) => join(dir, name))
    .map((path) => ({ path, at: statIfThere(path)?.mtimeMs ?? 0 }))
    .sort((a, b) => b.at - a.at);
}

/** Keeps a damaged journal under another name. A link needs no room on a full disk. */
export async function keepDamagedCopy(dir: string, file: JournalFile): Promise<void> {
  const path = join(dir, `damaged-${file.number}-${file.header?.id ?? Date.now()}.log`);
  // Another process has kept it already, or has replaced it.
  const raceCodes = ['EEXIST', 'ENOENT'];
  if (!succeeds(NO_LINKS, () => unless(raceCodes, () => linkSync(file.path, path)))) {
    await copyFile(file.path, path, constants.COPYFILE_EXCL).catch((error) => {
      if (!raceCodes.includes(codeOf(error) ?? '')) throw error;
    });
  }
  for (const copy of damagedCopies(dir).slice(KEPT)) discard(copy.path);
}

export function damageReports(dir: string): Problem[] {
  // To a running process, a backup that is copied over its journal looks like damage.
  const message = `The journal was damaged, and what its bad lines held is lost. Work goes on from all whole lines. This is the file as it was; delete it to clear this report. If it is a backup that you copied in while the site ran, it is not in use: ${HOW_TO_RESTORE}.`;
  return damagedCopies(dir)
    .filter(({ at }) => Date.now() - at < REPORTED_MS)
    .map(({ path }) => ({ level: 'error', kind: 'store', file: path, message }));
}
