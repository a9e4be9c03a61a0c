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

/** Newest first. Version 0.1.0 also kept `torn` journals, which have lost nothing acknowledged. */
function damagedCopies(dir: string): { path: string; torn: boolean; at: number }[] {
  return namesIn(dir)
    .filter((name) => /^(torn|damaged)-\d+-\w+\.log$/.test(name))
    .map((name) => {
      const path = join(dir, name);
      const at = statIfThere(path)?.mtimeMs ?? 0;
      return { path, torn: name.startsWith('torn'), at };
    })
    .sort((a, b) => b.at - a.at);
}

/** Keeps a damaged journal under another name. A link needs no room on a full disk. */
export async function keepDamagedCopy(dir: string, file: JournalFile): Promise<void> {
  const path = join(dir, `damaged-${file.number}-${file.header?.id ?? Date.now()}.log`);
  const settled = ['EEXIST', 'ENOENT'];
  if (!succeeds(NO_LINKS, () => unless(settled, () => linkSync(file.path, path)))) {
    await copyFile(file.path, path, constants.COPYFILE_EXCL).catch((error) => {
      if (!settled.includes(codeOf(error) ?? '')) throw error;
    });
  }
  const damaged = damagedCopies(dir).filter(({ torn }) => !torn);
  for (const copy of damaged.slice(KEPT)) discard(copy.path);
}

export function damageReports(dir: string): Problem[] {
  const recent = damagedCopies(dir).filter(({ at }) => Date.now() - at < REPORTED_MS);
  return recent.map(({ path, torn }) => {
    const cause = torn
      ? 'A write to the journal was cut short, as on a full disk.'
      : 'The journal was damaged, and what its bad lines held is lost.';
    // To a running process, a backup that is copied over its journal looks like a cut.
    const ifBackup = torn
      ? ''
      : ` If it is a backup that you copied in while the site ran, it is not in use: ${HOW_TO_RESTORE}.`;
    const message = `${cause} Work goes on from all whole lines. This is the file as it was; delete it to clear this report.${ifBackup}`;
    return { level: torn ? 'warning' : 'error', kind: 'store', file: path, message };
  });
}
