import type { Action } from '../model/action.js';
import type { Job } from '../model/job.js';
import { didYouMean } from '../model/spelling.js';
import { quote } from './checks.js';
import { baseName, candidatesOf } from './classpath.js';
import { type Disk, realPath } from './disk.js';
import { idPrefix } from './parsed-file.js';
import { checkPaths, isInside } from './paths.js';
import { checkIsolated } from './policy.js';

export interface CodeSearch {
  handlers: Readonly<Record<string, unknown>>;
  findCode: boolean;
  disk: Disk;
}

/** The action that a job runs. Throws, saying why, if it cannot run here. Imports nothing. */
export function findAction(job: Job, packageFolder: string, search: CodeSearch): Action {
  const { action, handler, source } = job;
  if (handler !== null && source)
    return findClass(job, handler, source.file, packageFolder, search);
  if (action.type === 'missing') throw new Error(action.reason);
  checkPaths(action);
  if (!search.findCode) return action;
  if (action.type === 'handler' && !hasHandler(search, action.name)) {
    const hint = didYouMean(action.name, Object.keys(search.handlers));
    throw new Error(`"handlers" has no function ${quote(action.name)}.${hint}`);
  }
  if (action.type === 'module' && !search.disk.isFile(action.path)) {
    throw new Error(
      `the module ${action.path} does not exist. Give its whole name, with the ending.`,
    );
  }
  return action;
}

function hasHandler({ handlers }: CodeSearch, name: string): boolean {
  return Object.hasOwn(handlers, name) && typeof handlers[name] === 'function';
}

function findClass(
  job: Job,
  handler: string,
  file: string,
  folder: string,
  search: CodeSearch,
): Action {
  const name = idPrefix(job.package) + baseName(handler);
  if (hasHandler(search, name)) {
    const action: Action = { type: 'handler', name };
    if (job.settings.isolate) checkIsolated(action);
    return action;
  }
  const candidates = candidatesOf(handler, file, folder);
  const best = candidates[0] as string;
  if (!search.findCode) return { type: 'module', path: best };
  const path = candidates.find((candidate) => search.disk.isFile(candidate));
  if (path === undefined) {
    throw new Error(
      `its handler was not found. Create ${best}, or add ${JSON.stringify(name)} to "handlers".`,
    );
  }
  // The site's own links are its own affair, such as those to a folder that releases share.
  if (job.package !== null && !isInside(realPath(folder), realPath(path))) {
    throw new Error(`${path} is a link that leads out of its package.`);
  }
  return { type: 'module', path };
}
