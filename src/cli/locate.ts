import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import {
  defaultStateDir,
  hasStore,
  OUTPUT_FOLDERS,
  projectOf,
  SOURCE_FOLDERS,
  upward,
} from '../tools.js';

/** The flags that say where the site is. Paths are absolute. */
export interface SiteFlags {
  root?: string;
  config?: string;
  stateDir?: string;
}

export interface SiteLocation {
  folder: string;
  /** Null for a site that is known only by its store. */
  config: string | null;
}

export const CONFIG_NAMES = ['js', 'mjs', 'cjs', 'ts', 'mts', 'cts'].map(
  (ending) => `visitcron.config.${ending}`,
);

/** Best first. What tsc made of the config serves where the sources are not deployed. */
const CONFIG_FOLDERS = ['.', ...OUTPUT_FOLDERS].flatMap((top) =>
  ['.', ...SOURCE_FOLDERS].map((sources) => join(top, sources)),
);

/** The nearest folder with a config or a store. It creates nothing. */
export function findSite({ root, config, stateDir }: SiteFlags): SiteLocation | null {
  if (root !== undefined && !statSync(root, { throwIfNoEntry: false })?.isDirectory()) {
    throw new Error(`--root: there is no folder ${root}`);
  }
  if (config !== undefined) {
    if (!existsSync(config)) throw new Error(`--config: there is no file ${config}`);
    return { folder: root ?? siteAround(dirname(config)), config };
  }
  for (const start of root === undefined ? upward(process.cwd()) : [root]) {
    const own = configIn(start);
    const folder = own ? (root ?? siteAround(start)) : projectOf(start);
    const config = own ?? configOf(folder);
    if (config || (!stateDir && hasStore(defaultStateDir(start)))) return { folder, config };
  }
  return stateDir && hasStore(stateDir) ? { folder: root ?? process.cwd(), config: null } : null;
}

export function requireSite(siteFlags: SiteFlags): SiteLocation {
  const found = findSite(siteFlags);
  if (found) return found;
  const { root, stateDir } = siteFlags;
  const where = root ? `in ${root}` : `in or above ${process.cwd()}`;
  const store = stateDir ? ` in ${stateDir}` : '';
  throw new Error(
    [
      `There is no visitcron.config.js ${where}, and no store${store}. Nothing was changed or run.`,
      'For a new site, run "visitcron init" in its folder.',
      'For a running site, run this in its folder, as its user, after its first visit.',
      'Or name the place with --root, --config or --state-dir.',
    ].join('\n'),
  );
}

/** The site's folder, given the one that holds its config. */
function siteAround(folder: string): string {
  if (isPackage(folder)) return folder;
  const isSources = SOURCE_FOLDERS.includes(basename(folder));
  const project = projectOf(isSources ? dirname(folder) : folder);
  if (!isPackage(project)) return folder;
  // A site can also be run from such a folder, and then has its store by that name.
  const isRunThere =
    isSources && hasStore(defaultStateDir(folder)) && !hasStore(defaultStateDir(project));
  return isRunThere ? folder : project;
}

const isPackage = (folder: string) => existsSync(join(folder, 'package.json'));

export function configOf(project: string): string | null {
  for (const name of isPackage(project) ? CONFIG_FOLDERS : ['.']) {
    const folder = join(project, name);
    const config = configIn(folder);
    if (config && siteAround(folder) === project) return config;
  }
  return null;
}

function configIn(folder: string): string | null {
  const [config, second] = CONFIG_NAMES.map((name) => join(folder, name)).filter(existsSync);
  if (config === undefined) return null;
  if (second)
    throw new Error(
      `There are two configs, ${config} and ${second}. Remove one, or choose with --config.`,
    );
  // The search may pass through a folder such as /tmp, where anyone can leave code.
  const me = process.getuid?.();
  if (me !== undefined && statSync(folder).mode & 0o002 && statSync(config).uid !== me) {
    throw new Error(
      `${config} is another user's, in a folder that anyone can write to. If you trust it, name it with --config.`,
    );
  }
  return config;
}
