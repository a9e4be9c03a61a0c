import { randomBytes } from 'node:crypto';
import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { Cache } from '../schedule/cache.js';

/** What follows the prefix: the process's id and a random part. */
const SUFFIX = /(?<!\d)(\d+)-[\da-f]{12}\.tmp$/;
/** A listing is reused once for each so many entries, or filling a folder would take quadratic time. */
const ENTRIES_PER_REUSE = 100;

const inUse = new Set<string>();
const listings = new Cache<string, { names: string[]; reuses: number }>(100);

/**
 * Lends `use` a new path in `folder`, and removes what is there afterwards. A killed process
 * cannot do that, so its paths with the same prefix are removed first.
 */
export async function withScratchPath(
  folder: string,
  prefix: string,
  use: (path: string) => Promise<void>,
): Promise<void> {
  for (const name of await scratchNamesIn(folder)) {
    const [suffix, pid] = SUFFIX.exec(name) ?? [];
    if (name === prefix + suffix && !inUse.has(name) && !isOtherProcess(Number(pid)))
      await remove(join(folder, name));
  }
  const name = `${prefix}${process.pid}-${randomBytes(6).toString('hex')}.tmp`;
  inUse.add(name);
  try {
    await use(join(folder, name));
  } finally {
    await remove(join(folder, name));
    inUse.delete(name);
  }
}

async function scratchNamesIn(folder: string): Promise<string[]> {
  const listing = listings.get(folder, () => ({ names: [], reuses: 0 }));
  if (listing.reuses-- > 0) return listing.names;
  const entries = await readdir(folder).catch(() => []);
  listing.names = entries.filter((name) => SUFFIX.test(name));
  listing.reuses = Math.floor(entries.length / ENTRIES_PER_REUSE);
  return listing.names;
}

/** What cannot be removed now is tried again by a later run. */
function remove(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true }).catch(() => {});
}

/** In a container each start has the same pid, so our own proves nothing. */
function isOtherProcess(pid: number): boolean {
  try {
    return pid !== process.pid && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}
