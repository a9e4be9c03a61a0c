import { realpathSync, type Stats, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, isAbsolute, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Handler, RunContext } from '../model/action.js';
import { messageOf } from '../model/problem.js';
import { handlerOf } from './handler-of.js';

export interface ModuleFile {
  path: string;
  url: string;
  /** The file's name less its endings, which a named export may share. */
  name: string;
}

interface Version {
  stats: Stats;
  loading: Promise<Handler>;
  handler: Handler | null;
  failed: boolean;
}

const versions = new Map<string, Version>();
let reloads = 0;

/** Calls a module's handler in this process. */
export function runModule(path: string, root: string, run: RunContext): unknown {
  const version = currentVersion(isAbsolute(path) ? path : resolve(root, path));
  const { handler } = version;
  return handler ? handler(run) : version.loading.then((loaded) => loaded(run));
}

export function locateModule(path: string): ModuleFile {
  statModule(path);
  // Node remembers where a link led, and a deploy may have moved it.
  const real = realpathSync(path);
  return { path: real, url: pathToFileURL(real).href, name: basename(path).replace(/\..*/, '') };
}

function currentVersion(path: string): Version {
  const stats = statModule(path);
  const known = versions.get(path);
  if (known && !known.failed && isSameFile(known.stats, stats)) return known;

  const loading = load(locateModule(path), known !== undefined);
  const version: Version = { stats, loading, handler: null, failed: false };
  versions.set(path, version);
  loading.then(
    (handler) => {
      version.handler = handler;
    },
    () => {
      version.failed = true;
    },
  );
  return version;
}

/** The first load shares the app's own instance of the module. Later ones pass Node's caches. */
async function load({ path, url, name }: ModuleFile, afresh: boolean): Promise<Handler> {
  if (afresh) delete createRequire(path).cache[path];
  const specifier = afresh ? `${url}?visitcron=${Date.now()}-${++reloads}` : url;
  const namespace = await import(/* webpackIgnore: true */ specifier).catch((cause: unknown) => {
    throw new Error(`${path} could not be loaded: ${messageOf(cause)}`, { cause });
  });
  return handlerOf(namespace, name, path);
}

function statModule(path: string): Stats {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats?.isFile()) return stats;
  throw new Error(`There is no module at ${path}. Put the file there, or correct the path.`);
}

function isSameFile(a: Stats, b: Stats): boolean {
  return a.ctimeMs === b.ctimeMs && a.mtimeMs === b.mtimeMs && a.size === b.size && a.ino === b.ino;
}
