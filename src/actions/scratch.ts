import { randomBytes } from 'node:crypto';
import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';

const inUse = new Set<string>();

/**
 * Lends `use` a new path in `folder`, and removes what is there afterwards. A killed process
 * cannot do that, so its paths with the same prefix are removed first.
 */
export async function withScratchPath(
  folder: string,
  prefix: string,
  use: (path: string) => Promise<void>,
): Promise<void> {
  for (const name of await readdir(folder).catch(() => [])) {
    const pid =
      name.startsWith(prefix) && /^(\d+)-[\da-f]{12}\.tmp$/.exec(name.slice(prefix.length));
    if (pid && !inUse.has(name) && !isOtherProcess(Number(pid[1])))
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

/** What cannot be removed now is tried again by the next run. */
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
