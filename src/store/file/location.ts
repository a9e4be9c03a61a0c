import { createHash } from 'node:crypto';
import { accessSync, constants, existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { latestGeneration } from './names.js';

/** Names a site in a way that all its release folders share. */
export function siteKey(root: string): string {
  const real = existsSync(root) ? realpathSync(root) : root;
  const path = real.replace(/[\\/]releases[\\/][^\\/]+/, '');
  const hash = createHash('sha256').update(path).digest('hex').slice(0, 12);
  return `${basename(path).replace(/[^\w.-]/g, '_') || 'site'}-${hash}`;
}

/** A folder that outlives the site's own, and that no web server serves. */
export function defaultStateDir(root: string): string {
  const local = join(root, '.visitcron');
  if (existsSync(local)) return local;
  try {
    return inHome(root) ?? local;
  } catch {
    // This user has no home.
    return local;
  }
}

function inHome(root: string): string | null {
  const name = join('visitcron', siteKey(root));
  const xdg = process.env.XDG_STATE_HOME;
  const own = join(xdg && isAbsolute(xdg) ? xdg : join(homedir(), '.local/state'), name);
  if (existsSync(own)) return own;
  // Root means the owner's store, if there is one. A second store would run every job twice.
  const ownersHome = process.getuid?.() === 0 ? homeOfOwner(root) : undefined;
  const owners = ownersHome && join(ownersHome, '.local/state', name);
  if (owners && existsSync(owners)) return owners;
  return isAbsolute(own) && canMake(own) ? own : null;
}

function homeOfOwner(path: string): string | undefined {
  const uid = statSync(path, { throwIfNoEntry: false })?.uid;
  if (!uid || !existsSync('/etc/passwd')) return undefined;
  const users = readFileSync('/etc/passwd', 'utf8').split('\n');
  return users.map((line) => line.split(':')).find((fields) => fields[2] === String(uid))?.[5];
}

function canMake(path: string): boolean {
  if (!existsSync(path)) return path !== dirname(path) && canMake(dirname(path));
  try {
    accessSync(path, constants.W_OK);
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

export function hasStore(dir: string): boolean {
  return latestGeneration(dir) > 0;
}
