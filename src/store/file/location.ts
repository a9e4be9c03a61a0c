import { createHash } from 'node:crypto';
import {
  accessSync,
  constants,
  existsSync,
  mkdtempSync,
  opendirSync,
  readFileSync,
  realpathSync,
  rmdirSync,
  statSync,
} from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { outputsOf, projectOf, resolveLinks } from '../../definitions/project.js';
import { sitePathOf, withoutRelease } from '../../definitions/releases.js';
import { heldCodes } from '../../model/held-files.js';
import { unless } from './folder.js';
import { type Identity, identify, labelPath, nameFits, readLabel, wasUsedAt } from './label.js';
import { journalPath, latestGeneration, namesIn } from './names.js';

const KEY = /-[0-9a-f]{12}$/;
/** What XDG_STATE_HOME is by default, from a user's home folder. */
const STATE_HOME = '.local/state';

/** The seed of a new store's random times, and the name that version 0.1.0 gave to its folder. */
export function siteKey(root: string): string {
  return keyOf(withoutRelease(existsSync(root) ? realpathSync(root) : root));
}

/** The file store's folder, given the options `root` and `stateDir`. */
export function stateDirOf(root: string, stateDir: string | undefined): string {
  if (stateDir === undefined) return defaultStateDir(root);
  // Version 0.1.0 took a relative path from the build output.
  const earlier = isAbsolute(stateDir) ? [] : outputsOf(root).filter(existsSync);
  const found = earlier.map((output) => resolve(output, stateDir)).find(hasStore);
  return found ?? resolve(projectOf(root), stateDir);
}

/** A folder that outlives the site's own, and that no web server serves. It creates nothing. */
export function defaultStateDir(root: string): string {
  const site = identify(root);
  const local = join(site.root, '.visitcron');
  const inSite = [join(root, '.visitcron'), local].find(existsSync);
  if (inSite) return inSite;
  const homes = homesOf(site.root);
  // Sites of different names can have one place: two in a releases folder, or one after another.
  const [plain, named] = [keyOf(site.place), keyOf(site.place, site.name)];
  const usual = homes.flatMap((home) => [join(home, plain), join(home, named)]);
  const isLabelledOurs = (dir: string) => {
    const label = readLabel(dir);
    return label.place === site.place && nameFits(label, site);
  };
  const found =
    usual.find(isLabelledOurs) ??
    storesNear(root).find(isLabelledOurs) ??
    storesOf(root, site)[0] ??
    usual.find((dir) => existsSync(dir) && nameFits(readLabel(dir), site));
  if (found) return found;
  const [home] = homes;
  if (home === undefined || !canMake(home)) return local;
  return join(home, site.place === site.real && !existsSync(join(home, plain)) ? plain : named);
}

/** The stores of all sites that keep theirs in the same home folders as this one. */
export function storesNear(root: string): string[] {
  return homesOf(root).flatMap(storesIn);
}

/** Where this user's processes keep stores if they lack XDG_STATE_HOME, and so where all can look. */
export function usualHome(): string | undefined {
  try {
    return [join(homedir(), STATE_HOME, 'visitcron')].find(isUsable);
  } catch {
    // This user has no home.
    return undefined;
  }
}

export function storesIn(home: string): string[] {
  return namesIn(home).flatMap((name) => (KEY.test(name) ? join(home, name) : []));
}

/**
 * The stores that this site has used, best first. Version 0.1.0 made one for the build output and
 * one for the CLI, or one for each release folder, and labelled only those of a named package.
 */
export function storesOf(root: string, site: Identity): string[] {
  const isStaging = site.place === site.real && withoutRelease(site.real) !== site.real;
  const own = isStaging ? [] : [...outputsOf(root), site.root].map(siteKey);
  const parent = dirname(site.real);
  const beside = site.place === site.real ? [] : namesIn(parent).map((name) => join(parent, name));
  const releases = beside.filter((folder) => sitePathOf(resolveLinks(folder)) === site.place);
  const keys = [...own, ...releases.flatMap((one) => [...outputsOf(one), one]).map(siteKey)];
  const isOurs = (dir: string) => {
    const label = readLabel(dir);
    const hasOurKey = label.place === undefined && keys.includes(basename(dir));
    return nameFits(label, site) && (hasOurKey || wasUsedAt(label, site)) && hasStore(dir);
  };
  const rank = (dir: string) => [...own, basename(dir)].indexOf(basename(dir));
  return storesNear(root)
    .filter(isOurs)
    .sort((a, b) => rank(a) - rank(b) || lastUsed(b) - lastUsed(a));
}

export function hasStore(dir: string): boolean {
  return latestGeneration(dir) > 0;
}

/** When a store was last written to, or a site's process started on it. 0 if there is none. */
export function lastUsed(dir: string): number {
  const generation = latestGeneration(dir);
  if (generation === 0) return 0;
  // A process of version 0.1.0 with nothing to do leaves its trace only in the idle cache.
  const trace = readLabel(dir).place ? labelPath(dir) : join(dir, 'idle.json');
  const timeOf = (path: string) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return Math.max(timeOf(journalPath(dir, generation)), timeOf(trace));
}

function keyOf(path: string, name?: string): string {
  const hash = createHash('sha256').update(name ? `${path}\n${name}` : path);
  const folder = basename(basename(path) === 'current' && name ? dirname(path) : path);
  return `${folder.replace(/[^\w.-]/g, '_') || 'site'}-${hash.digest('hex').slice(0, 12)}`;
}

/** Where default stores are kept. New ones go into the first. */
function homesOf(root: string): string[] {
  try {
    const xdg = process.env.XDG_STATE_HOME;
    const own = xdg && isAbsolute(xdg) ? xdg : join(homedir(), STATE_HOME);
    // The user root works on the store of the site's owner, if there is one. A second store would
    // run every job twice.
    const ownersHome = process.getuid?.() === 0 ? homeOfOwner(root) : undefined;
    const homes = new Set([own, ownersHome ? join(ownersHome, STATE_HOME) : own]);
    return [...homes].map((home) => join(home, 'visitcron')).filter(isUsable);
  } catch {
    // This user has no home.
    return [];
  }
}

function homeOfOwner(path: string): string | undefined {
  const uid = statSync(path, { throwIfNoEntry: false })?.uid;
  if (!uid || !existsSync('/etc/passwd')) return undefined;
  const users = readFileSync('/etc/passwd', 'utf8').split('\n');
  return users.map((line) => line.split(':')).find((fields) => fields[2] === String(uid))?.[5];
}

const isUsable = (home: string) =>
  isAbsolute(home) && (allows(home, constants.R_OK) || canMake(home));

function canMake(path: string): boolean {
  if (!existsSync(path)) return path !== dirname(path) && canMake(dirname(path));
  return allows(path, constants.W_OK);
}

function allows(folder: string, mode: number): boolean {
  try {
    // On Windows `access` does not look at ACLs, so only trying tells.
    if (process.platform !== 'win32') accessSync(folder, mode);
    else if (mode === constants.R_OK) opendirSync(folder).closeSync();
    else {
      const probe = mkdtempSync(join(folder, '.visitcron-'));
      unless(heldCodes(), () => rmdirSync(probe));
    }
    return statSync(folder).isDirectory();
  } catch {
    return false;
  }
}
