import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { goneCodes, heldCodes, retryWhileHeld } from '../../model/held-files.js';

const GUARDS = {
  '.gitignore': '*\n',
  '.htaccess': `<IfModule mod_authz_core.c>
  Require all denied
</IfModule>
<IfModule !mod_authz_core.c>
  Order allow,deny
  Deny from all
</IfModule>
`,
};
/** IIS reads no `.htaccess`. This refuses a request for a file with any ending. */
const IIS_GUARD = {
  'web.config': `<configuration><system.webServer><security><requestFiltering>
  <fileExtensions allowUnlisted="false"><clear /></fileExtensions>
</requestFiltering></security></system.webServer></configuration>
`,
};

/** What a write fails with on a full disk or quota. */
export const NO_ROOM = ['ENOSPC', 'EDQUOT'];
/** What a hard link fails with on a file system that has none. */
export const NO_LINKS = ['EPERM', 'ENOTSUP', 'EOPNOTSUPP', 'ENOSYS', 'EMLINK', 'EINVAL', 'EISDIR'];

export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | null)?.code;
}

/** Runs a file operation, and gives undefined if it fails with one of these codes. */
export function unless<T>(codes: readonly string[], operation: () => T): T | undefined {
  try {
    return operation();
  } catch (error) {
    if (codes.includes(codeOf(error) ?? '')) return undefined;
    throw error;
  }
}

/** Runs a file operation, and gives false if it fails with one of these codes. */
export function succeeds(codes: readonly string[], operation: () => unknown): boolean {
  return unless(codes, () => [operation()]) !== undefined;
}

/** What root makes in a user's folder is given to that user, or their site could not open it. */
export function giveToOwner(path: string): void {
  if (process.getuid?.() !== 0) return;
  const { uid, gid } = fs.statSync(dirname(path));
  // A file system with no owners, such as vfat, refuses, and shows the folder's owner anyway.
  if (uid !== 0 && fs.lstatSync(path).uid !== uid) fs.lchownSync(path, uid, gid);
}

export function makePrivateFolder(path: string): void {
  if (fs.existsSync(path)) return;
  // On Windows even the top can be missing, as a network drive is for a service.
  if (dirname(path) !== path) makePrivateFolder(dirname(path));
  unless(['EEXIST'], () => {
    fs.mkdirSync(path, 0o700);
    giveToOwner(path);
  });
}

/** Opens a new file that only its owner can read. */
export function createPrivateFile(path: string): number {
  const fd = fs.openSync(path, 'wx', 0o600);
  giveToOwner(path);
  return fd;
}

/** Readers see the old content or the new, never a part. */
export function replaceFile(path: string, text: string): void {
  const draft = `${path}.${Math.random().toString(36).slice(2)}.tmp`;
  const fd = createPrivateFile(draft);
  try {
    try {
      fs.writeFileSync(fd, text);
    } finally {
      // First, since on Windows nobody could replace the file while it is open.
      fs.closeSync(fd);
    }
    rename(draft, path);
  } catch (error) {
    discard(draft);
    throw error;
  }
}

export function rename(from: fs.PathLike, to: string): void {
  retryWhileHeld(() => fs.renameSync(from, to));
}

/** Removes a file that a later tidying would remove too. False if another process holds it. */
export function discard(path: string): boolean {
  return succeeds(heldCodes(), () => fs.rmSync(path, { force: true }));
}

/** Undefined for a file that is gone, though Windows may still list it. */
export function statIfThere(path: string): fs.Stats | undefined {
  return unless(goneCodes(), () => fs.statSync(path, { throwIfNoEntry: false }));
}

/** Makes the state folder, and closes it to other users, web servers and git. */
export function prepareFolder(dir: string): void {
  makePrivateFolder(dir);
  // A folder that holds other things, such as the site itself, is not ours to close.
  const ours = (name: string) => name.startsWith('.') || /^(members|site\.json|lock)/.test(name);
  const names = fs.readdirSync(dir);
  if (!names.every(ours)) return;
  unless(['EPERM'], () => fs.chmodSync(dir, 0o700));
  const guards = process.platform === 'win32' ? { ...GUARDS, ...IIS_GUARD } : GUARDS;
  for (const [name, text] of Object.entries(guards)) {
    if (!names.includes(name)) replaceFile(join(dir, name), text);
  }
}

export function noRoom(path: string): Error {
  return Object.assign(new Error(`ENOSPC: no room to write to ${path}`), { code: 'ENOSPC' });
}

/** False if the disk is known to have less room than this. A quota does not show. */
export function hasRoom(dir: string, bytes: number): boolean {
  try {
    const { blocks, bavail, bfree, bsize } = fs.statfsSync(dir);
    return blocks === 0 || (process.getuid?.() === 0 ? bfree : bavail) * bsize >= bytes;
  } catch {
    // The write itself will tell.
    return true;
  }
}

/** Makes the names in a folder durable. Windows and some mounts cannot sync a folder, and need not. */
export async function syncFolder(dir: string): Promise<void> {
  if (process.platform === 'win32') return;
  // By descriptor, since Yarn's Plug'n'Play has no `FileHandle.sync`.
  const fd = await promisify(fs.open)(dir, 'r');
  try {
    await promisify(fs.fsync)(fd);
  } catch (error) {
    if (!['EINVAL', 'ENOTSUP', 'ENOSYS'].includes(codeOf(error) ?? '')) throw error;
  } finally {
    await promisify(fs.close)(fd);
  }
}

/**
 * Makes a folder's own name durable, and those of the folders above it. Any of them may be new, made
 * by this process or by one that has died. Those that the user cannot write to are not.
 */
export async function syncParents(dir: string): Promise<void> {
  const { R_OK, W_OK } = fs.constants;
  const parents: string[] = [];
  for (let path = fs.realpathSync(dir); path !== dirname(path); path = dirname(path)) {
    const isOurs = () => fs.accessSync(dirname(path), R_OK | W_OK);
    if (succeeds(['EACCES', 'EPERM', 'EROFS'], isOurs)) parents.push(dirname(path));
  }
  await Promise.all(parents.map(syncFolder));
}
