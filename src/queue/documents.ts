import { existsSync, renameSync } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { readJobDocument } from '../definitions/job-document.js';
import { MAX_FILE_BYTES } from '../definitions/text.js';
import { formatProblem, messageOf, type Problem } from '../model/problem.js';
import type { Task } from '../model/task.js';
import { codeOf, makePrivateFolder, replaceFile } from '../store/file/folder.js';
import { isSpill } from './spill.js';

/** Leaves room for a prefix within the 255 bytes that a file's name may have. */
const NAME_BYTES = 100;
/** How long a file must be left alone before it is given up on, if it may be an upload's start. */
const UPLOAD_SETTLE_MS = 15_000;
const SETTLE_MS = 1000;
/** How much of each end of a bad file is looked at, to tell whether it is whole. */
const END_BYTES = 4096;

export interface DocumentRules {
  root: string;
  maxTaskBytes: number;
}

interface JobFile {
  task: Task | null;
  problems: Problem[];
  /** False if its writer may still be at work. A document that parses is whole, so it need not wait. */
  settled: boolean;
}

/** Null if the file is gone. `shownAs` is the path that problems name. */
export async function readDocument(
  path: string,
  shownAs: string,
  { root, maxTaskBytes }: DocumentRules,
): Promise<JobFile | null> {
  let age = 0;
  const refused = (message: string, settled: boolean): JobFile => ({
    task: null,
    problems: [{ level: 'error', kind: 'queue', file: shownAs, message }],
    settled,
  });
  try {
    const { size, mtimeMs, ctimeMs } = await stat(path);
    age = Date.now() - Math.min(mtimeMs, ctimeMs);
    // More of an upload could not put this right.
    if (size > MAX_FILE_BYTES) return refused('It is larger than the limit of 10 MB', true);
    const bytes = await readFile(path);
    const spilled = isSpill(basename(shownAs));
    // A spilled task was acknowledged, under the limit of whichever process took it.
    const maxBytes = spilled ? Infinity : maxTaskBytes;
    const { task, problems } = await readJobDocument(bytes, shownAs, root, maxBytes);
    // A spilled task came from `enqueue`, whose delay doubles. ScriptQ's does not.
    if (task) return { task: { ...task, fixedDelay: !spilled }, problems, settled: true };
    // Only ASCII is looked for, so dropping the other bytes serves for every encoding.
    const ends = Buffer.concat([bytes.subarray(0, END_BYTES), bytes.subarray(-END_BYTES)]);
    const text = ends.toString('latin1').replace(/[^!-~]/g, '');
    if (/<\/job>$/i.test(text)) return { task, problems, settled: true };
    return { task, problems, settled: age > (/^(<|$)/.test(text) ? UPLOAD_SETTLE_MS : SETTLE_MS) };
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return null;
    if (codeOf(error) !== 'EACCES') throw error;
    return refused(`The site's user may not read it: ${messageOf(error)}`, age > UPLOAD_SETTLE_MS);
  }
}

/** The end of a file's name, in whole characters. */
export function shortName(name: string): string {
  const characters = [...name].slice(-NAME_BYTES);
  while (Buffer.byteLength(characters.join('')) > NAME_BYTES) characters.shift();
  return characters.join('');
}

/** Moves a bad file to `rejected`, beside a note of the cause. Gives its new path. */
export function reject(path: string, dir: string, name: string, problems: Problem[]): string {
  const folder = join(dir, 'rejected');
  makePrivateFolder(folder);
  const short = shortName(name);
  let target = join(folder, short);
  for (let copy = 2; existsSync(target); copy++) target = join(folder, `${copy}-${short}`);
  replaceFile(`${target}.txt`, `${problems.map(formatProblem).join('\n')}\n`);
  renameSync(path, target);
  return target;
}
