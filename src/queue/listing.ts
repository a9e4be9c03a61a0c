import { isUtf8 } from 'node:buffer';
import { randomUUID } from 'node:crypto';
import { type Dirent, lstatSync, renameSync, rmSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join, sep } from 'node:path';
import { yieldToRequests } from '../definitions/yield-to-requests.js';
import type { Problem } from '../model/problem.js';
import { unless } from '../store/file/folder.js';
import { Marks } from './marks.js';
import { isSpill, keyIn, shortName, spillOfDraft } from './names.js';
import { REJECTED } from './subfolders.js';

const TEMPORARY =
  /^[.~#]|(~|\.(tmp|temp|part|partial|filepart|crdownload|swp))$|^(thumbs\.db|desktop\.ini)$/i;
/** Among temporary names, those that were meant to run, unlike `.htaccess` or an editor's backup. */
const NEAR_MISS = /^(?!\._).*\.(xml|tmp|temp|part|partial|filepart|crdownload)$/i;
/** A temporary file that has not changed for this long has lost its writer. */
const ABANDONED_MS = 3600_000;
const MAX_PROBLEMS = 10;

export interface Listing {
  /** In the order added. */
  spilled: string[];
  /** Files that people or other programs put there, oldest first, with the time of writing. */
  dropped: Map<string, number>;
  /** The entries that will never run, though an owner might expect them to. */
  problems: Problem[];
}

/** Lists a pickup folder, and clears it of dead writers' drafts. `known` saves asking for times. */
export async function listFolder(dir: string, known: Listing['dropped']): Promise<Listing> {
  const entries = await readdir(dir, { withFileTypes: true });
  if (entries.some(({ name }) => name.includes('\ufffd')) && (await repairNames(dir)))
    return listFolder(dir, known);
  const spilled: string[] = [];
  const dropped: [string, number][] = [];
  const problems: Problem[] = [];
  const passOver = (name: string, message: string) =>
    problems.push({ level: 'warning', kind: 'queue', file: join(dir, name), message });
  const timeOf = (name: string) => lstatSync(join(dir, name), { throwIfNoEntry: false })?.mtimeMs;
  const isAbandoned = (name: string) => Date.now() - (timeOf(name) ?? Infinity) > ABANDONED_MS;

  for (const [index, entry] of entries.entries()) {
    if (index % 100 === 99) await yieldToRequests();
    const { name } = entry;
    if (spillOfDraft(name)) {
      if (isAbandoned(name)) removeDraft(dir, name);
    } else if (TEMPORARY.test(name)) {
      if (NEAR_MISS.test(name) && isAbandoned(name))
        passOver(name, 'It is not run, since its name marks it as temporary. Rename or delete it.');
    } else if (!entry.isFile()) {
      if (name !== REJECTED || !entry.isDirectory()) passOver(name, adviceFor(entry));
    } else if (isSpill(name)) spilled.push(name);
    else {
      const at = known.get(name) ?? timeOf(name);
      if (at !== undefined) dropped.push([name, at]);
    }
  }
  dropped.sort((a, b) => a[1] - b[1] || (a[0] < b[0] ? -1 : 1));
  const more = problems.splice(MAX_PROBLEMS).length;
  if (more > 0) passOver('', `${more} more of its entries are not run.`);
  return { spilled: spilled.sort(), dropped: new Map(dropped), problems };
}

function adviceFor(entry: Dirent): string {
  if (entry.isSymbolicLink())
    return 'It is a link, and is not followed, since it could lead to any file of the site. Put a copy of the document in its place, or delete it.';
  if (entry.isDirectory())
    return 'It is a folder, and documents in it are not run. Move them up into the folder that holds it, and delete it.';
  return 'It is a socket, a pipe or a device, and is not read. Write the document as a regular file, and delete this.';
}

/** Its task was never acknowledged. The mark goes first, since only the draft leads to it. */
function removeDraft(dir: string, draft: string): void {
  const marks = new Marks(dir);
  const name = spillOfDraft(draft) as string;
  if (marks.read(keyIn(name) ?? '')?.draft === draft) marks.forget(name);
  rmSync(join(dir, draft), { force: true, recursive: true });
}

/** Renames the files whose names are not UTF-8, as old FTP clients send them: no string opens one. */
async function repairNames(dir: string): Promise<boolean> {
  let renamed = false;
  for (const bytes of await readdir(dir, 'buffer')) {
    const name = bytes.toString('latin1');
    if (isUtf8(bytes) || TEMPORARY.test(name)) continue;
    const from = Buffer.concat([Buffer.from(dir + sep), bytes]);
    const to = join(dir, `${randomUUID().slice(0, 8)}-${shortName(name)}`);
    unless(['ENOENT'], () => renameSync(from, to));
    renamed = true;
  }
  return renamed;
}
