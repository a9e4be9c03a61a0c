import { realpathSync, type Stats, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, isAbsolute, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Attempt, Handler } from '../model/action.js';
import { messageOf } from '../model/problem.js';
import { findHandler } from './find-handler.js';

export interface ModuleFile {
  path: string;
  url: string;
  /** The file's name less its endings, which a named export may share. */
  name: string;
}

interface LoadedModule {
  stats: Stats;
  loading: Promise<Handler>;
  handler: Handler | null;
  failed: boolean;
}

const modules = new Map<string, LoadedModule>();
let reloads = 0;

/** Calls a module's handler in this process. A file that has changed is loaded again. */
export function runModule(path: string, { root, run }: Attempt): unknown {
  const entry = moduleAt(isAbsolute(path) ? path : resolve(root, path));
  const { handler } = entry;
  return handler ? handler(run) : entry.loading.then((loaded) => loaded(run));
}

export function locateModule(path: string): ModuleFile {
  statModule(path);
  // Node remembers where a link led, and a deploy may have moved it.
  const real = realpathSync(path);
  return { path: real, url: pathToFileURL(real).href, name: basename(path).replace(/\..*/, '') };
}

function moduleAt(path: string): LoadedModule {
  const stats = statModule(path);
  const known = modules.get(path);
  if (known && !known.failed && isSameFile(known.stats, stats)) return known;

  const loading = load(locateModule(path), known !== undefined);
  const entry: LoadedModule = { stats, loading, handler: null, failed: false };
  modules.set(path, entry);
  loading.then(
    (handler) => {
      entry.handler = handler;
    },
    () => {
      entry.failed = true;
    },
  );
  return entry;
}

/** The first load shares the app's own instance of the module. A reload bypasses Node's caches. */
async function load({ path, url, name }: ModuleFile, isReload: boolean): Promise<Handler> {
  let specifier = url;
  if (isReload) {
    delete createRequire(path).cache[path];
    specifier += `?visitcron=${Date.now()}-${++reloads}`;
  }
  const namespace = await import(/* webpackIgnore: true */ specifier).catch((cause: unknown) => {
    throw new Error(`${path} could not be loaded: ${messageOf(cause)}`, { cause });
  });
  return findHandler(namespace, name, path);
}

function statModule(path: string): Stats {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats?.isFile()) return stats;
  throw new Error(`There is no module at ${path}. Put the file there, or correct the path.`);
}

function isSameFile(a: Stats, b: Stats): boolean {
  return a.ctimeMs === b.ctimeMs && a.mtimeMs === b.mtimeMs && a.size === b.size && a.ino === b.ino;
}
