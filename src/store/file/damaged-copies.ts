import { linkSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Problem } from '../../model/problem.js';
import { unless } from './folder.js';
import type { JournalFile } from './journal-file.js';
import { namesIn } from './names.js';
import { HOW_TO_RESTORE } from './old-journals.js';

const KEPT = 5;
const REPORTED_MS = 24 * 3600_000;

/** Newest first. A `torn` journal has only a write that was cut short, and never acknowledged. */
function damagedCopies(dir: string): { path: string; torn: boolean; at: number }[] {
  return namesIn(dir)
    .filter((name) => /^(torn|damaged)-\d+-\w+\.log$/.test(name))
    .map((name) => {
      const path = join(dir, name);
      const at = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
      return { path, torn: name.startsWith('torn'), at };
    })
    .sort((a, b) => b.at - a.at);
}

/** Keeps a damaged journal under another name. A link needs no room on a full disk. */
export function keepDamagedCopy(dir: string, file: JournalFile): void {
  const name = `${file.damage}-${file.number}-${file.header?.id ?? Date.now()}.log`;
  unless(['EEXIST', 'ENOENT'], () => linkSync(file.path, join(dir, name)));
  // Harmless tears must not push out a file from which data may still be recovered.
  for (const torn of [true, false]) {
    const ofKind = damagedCopies(dir).filter((copy) => copy.torn === torn);
    for (const { path } of ofKind.slice(KEPT)) rmSync(path, { force: true });
  }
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
