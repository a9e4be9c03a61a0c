import { dirname, resolve } from 'node:path';
import type { Action } from '../model/action.js';
import { isHandler } from '../model/handler.js';
import type { Job } from '../model/job.js';
import { didYouMean } from '../model/spelling.js';
import { show } from '../schedule/error.js';
import { checkIsolated } from './action.js';
import { FieldError } from './checks.js';
import { type Disk, realPath } from './disk.js';
import { SCRIPT_ENDING, versionsOf } from './module-versions.js';
import { idPrefix } from './parsed-file.js';
import { checkPaths, isInside, leadsOut } from './paths.js';

const ENDING = /(\.class)?\.(php|[cm]?[jt]s)$/i;

export interface CodeSearch {
  handlers: Readonly<Record<string, unknown>>;
  findCode: boolean;
  disk: Disk;
}

/** The action that a job runs. Throws, saying why, if it cannot run here. Imports nothing. */
export function findAction(job: Job, packageFolder: string, search: CodeSearch): Action {
  const { action, handler } = job;
  if (handler !== null) return findClass(job, handler, packageFolder, search);
  if (action.type === 'missing') throw new Error(action.reason);
  checkPaths(action);
  if (!search.findCode) return action;
  if (action.type === 'handler' && !hasHandler(search, action.name)) {
    const hint = didYouMean(action.name, Object.keys(search.handlers));
    throw new Error(`"handlers" has no function ${show(action.name)}.${hint}`);
  }
  if (action.type !== 'module') return action;
  const path = findFile([action.path], search.disk);
  if (path === undefined) {
    throw new Error(
      `the module ${action.path} does not exist. Put the file there, or correct the path.`,
    );
  }
  return { ...action, path };
}

function findFile(paths: string[], disk: Disk): string | undefined {
  for (const path of paths) for (const file of versionsOf(path)) if (disk.isFile(file)) return file;
  return undefined;
}

function hasHandler({ handlers }: CodeSearch, name: string): boolean {
  return Object.hasOwn(handlers, name) && isHandler(handlers[name]);
}

function findClass(job: Job, handler: string, folder: string, search: CodeSearch): Action {
  const name = idPrefix(job.package) + baseName(handler);
  if (hasHandler(search, name)) {
    const action: Action = { type: 'handler', name };
    if (job.settings.isolate) checkIsolated(action);
    return action;
  }
  const file = job.source?.file ?? '';
  const best = usualModule(handler, file, folder);
  if (!search.findCode) return { type: 'module', path: best };
  const path = findFile(modulePathsOf(handler, file, folder), search.disk);
  if (path === undefined) {
    throw new Error(
      `its handler was not found. Create ${best}, or add ${JSON.stringify(name)} to "handlers".`,
    );
  }
  // The site's own links are its own affair, such as those to a folder that releases share.
  if (
    job.package !== null &&
    isInside(folder, path) &&
    !isInside(realPath(folder), realPath(path))
  ) {
    throw new Error(`${path} is a link that leads out of its package.`);
  }
  return { type: 'module', path };
}

/** `X` for `lib/X.class.php`, `jobs/X.js` and `wcf\system\cronjob\X`. */
export function baseName(handler: string): string {
  const start = Math.max(handler.lastIndexOf('/'), handler.lastIndexOf('\\')) + 1;
  return handler.slice(start).replace(ENDING, '');
}

/**
 * The path of a handler's module, from the declaring file's folder and then from the package's.
 * That of a PHP class has no ending. Throws if it leads out of the package.
 */
function modulePathsOf(handler: string, file: string, packageFolder: string): string[] {
  const isClassName = !handler.includes('/') && !ENDING.test(handler);
  // A class name starts with its application, such as `wcf`, which stands for the package's lib.
  const written = isClassName ? `lib/${handler.replace(/^\\?([^\\]*\\)?/, '')}` : handler;
  const path = written.replaceAll('\\', '/').replace(/(\.class)?\.php$/i, '');
  const paths = [...new Set([dirname(file), packageFolder])]
    .map((folder) => resolve(folder, path))
    .filter((candidate) => isInside(packageFolder, candidate));
  if (paths.length > 0 && !/^[a-z]:\//i.test(path)) return paths;
  throw new FieldError('module', leadsOut(handler, packageFolder));
}

/** The file that a classpath or classname names, if nothing else is known of the site. */
export function usualModule(handler: string, file: string, packageFolder: string): string {
  const [path] = modulePathsOf(handler, file, packageFolder) as [string];
  return SCRIPT_ENDING.test(path) ? path : `${path}.js`;
}
