import { existsSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { expandHome } from '../model/home.js';
import type { Options } from '../options.js';
import { expandDataFolder } from './data-folder.js';
import { projectOf } from './project.js';
import { definitionNames } from './watched.js';

/**
 * The options of a site whose `root` is build output, as the CLI has them in the project's folder.
 * What the build has put into its output, such as compiled modules, is still taken from there.
 */
export function projectOptions<Given extends Options & { root: string }>(given: Given): Given {
  const options = withHomeExpanded(given);
  const { root, definitions, jobs, queue, runLog } = options;
  const project = projectOf(root);
  if (project === root) return options;
  const find = (path: string) => resolve(existsSync(resolve(root, path)) ? root : project, path);
  const named = [definitions ?? '.'].flat();
  const hasCopies = named.length > 0 && named.every((path) => declaresJobs(resolve(root, path)));
  return {
    ...options,
    root: hasCopies ? root : project,
    jobs: jobs?.map((job) =>
      typeof job?.module === 'string' ? { ...job, module: find(expandHome(job.module)) } : job,
    ),
    queue: queue && {
      ...queue,
      pickupDir: queue.pickupDir && find(queue.pickupDir),
      priorityDir: queue.priorityDir && find(queue.priorityDir),
    },
    runLog:
      typeof runLog === 'string' ? find(runLog) : runLog && { ...runLog, path: find(runLog.path) },
  };
}

function withHomeExpanded<Given extends Options & { root: string }>(options: Given): Given {
  const { root, definitions, queue, runLog } = options;
  const folder = (path?: string) => path && expandDataFolder(path, root);
  return {
    ...options,
    definitions:
      typeof definitions === 'string' ? expandHome(definitions) : definitions?.map(expandHome),
    queue: queue && {
      ...queue,
      pickupDir: folder(queue.pickupDir),
      priorityDir: folder(queue.priorityDir),
    },
    runLog:
      typeof runLog === 'string'
        ? expandHome(runLog)
        : runLog && { ...runLog, path: expandHome(runLog.path) },
  };
}

function declaresJobs(path: string): boolean {
  if (!existsSync(path)) return false;
  // Builds copy package.json whether or not they copy the files that it declares.
  return statSync(path).isFile() || definitionNames(path).some((name) => /\.xml$/i.test(name));
}
