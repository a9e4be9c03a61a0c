import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { formatProblem, type Problem } from '../model/problem.js';
import { makePrivateFolder, rename, replaceFile } from '../store/file/folder.js';
import { namesIn } from '../store/file/names.js';
import { shortName } from './names.js';
import { REJECTED, subfolder } from './subfolders.js';

/** Moves a bad file to `rejected`, beside a note of the cause. */
export function reject(path: string, dir: string, name: string, problems: Problem[]): void {
  const folder = subfolder(dir, REJECTED);
  makePrivateFolder(folder);
  const short = shortName(name);
  let target = join(folder, short);
  for (let copy = 2; lstatSync(target, { throwIfNoEntry: false }); copy++)
    target = join(folder, `${copy}-${short}`);
  replaceFile(`${target}.txt`, `${problems.map(formatProblem).join('\n')}\n`);
  rename(path, target);
}

export function rejectionProblems(dir: string): Problem[] {
  const file = join(dir, REJECTED);
  if (namesIn(file).length === 0) return [];
  const message =
    'Job documents were rejected. Each has a note of the cause; delete them to clear this report.';
  return [{ level: 'error', kind: 'queue', file, message }];
}
