import { existsSync, renameSync } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { readJobDocument } from '../definitions/job-document.js';
import { formatProblem, messageOf, type Problem } from '../model/problem.js';
import type { Task } from '../model/task.js';
import { codeOf, makePrivateFolder, replaceFile } from '../store/file/folder.js';

const MAX_BYTES = 10 * 1024 * 1024;
/** How long a file must be left alone before it is given up on, if it may be an upload's start. */
const UPLOAD_SETTLE_MS = 15_000;
const SETTLE_MS = 1000;

export interface Reading {
  task: Task | null;
  problems: Problem[];
  /** False if its writer may still be at work. A document that parses is whole, so it need not wait. */
  settled: boolean;
}

/** Null if the file is gone. `shownAs` is the path that problems name. */
export async function readDocument(
  path: string,
  shownAs: string,
  root: string,
): Promise<Reading | null> {
  let age = 0;
  const refused = (message: string): Reading => ({
    task: null,
    problems: [{ level: 'error', kind: 'queue', file: shownAs, message }],
    settled: age > UPLOAD_SETTLE_MS,
  });
  try {
    const { size, mtimeMs, ctimeMs } = await stat(path);
    age = Date.now() - Math.min(mtimeMs, ctimeMs);
    if (size > MAX_BYTES) return refused('It is larger than the limit of 10 MB');
    const bytes = await readFile(path);
    const { task, problems } = readJobDocument(bytes, shownAs, root);
    if (task) return { task, problems, settled: true };
    // Only ASCII is looked for, so dropping the other bytes serves for every encoding.
    const text = bytes.toString('latin1').replace(/[^!-~]/g, '');
    if (/<\/job>$/i.test(text)) return { task, problems, settled: true };
    return { task, problems, settled: age > (/^(<|$)/.test(text) ? UPLOAD_SETTLE_MS : SETTLE_MS) };
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return null;
    if (codeOf(error) !== 'EACCES') throw error;
    return refused(`The site's user may not read it: ${messageOf(error)}`);
  }
}

/** Moves a bad file to `rejected`, beside a note of the cause. Gives its new path. */
export function reject(path: string, dir: string, name: string, problems: Problem[]): string {
  const folder = join(dir, 'rejected');
  makePrivateFolder(folder);
  const short = name.slice(-100);
  let target = join(folder, short);
  for (let copy = 2; existsSync(target); copy++) target = join(folder, `${copy}-${short}`);
  replaceFile(`${target}.txt`, `${problems.map(formatProblem).join('\n')}\n`);
  renameSync(path, target);
  return target;
}
