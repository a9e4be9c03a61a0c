import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { projectOf, upward } from '../definitions/project.js';
import type { Watched } from '../definitions/watched.js';
import type { Engine } from '../engine/engine.js';
import type { JobEntry } from '../engine/jobs/entry.js';
import { isAlert } from '../model/alert.js';
import type { Problem } from '../model/problem.js';
import { TASK_PAGE } from '../store/task-pages.js';
import type { SiteOptions } from './facade.js';

const FILE_NAMES = ['cronjobs.xml', 'cronjob.xml'];
const MAX_SUBFOLDERS = 100;
const TASK_SAMPLE = 200;

/** Reports a site that has nothing to run, and definition files near its root that it ignores. */
export async function unusedDefinitions(
  engine: Engine,
  options: SiteOptions,
  watched: Watched = {},
): Promise<Problem[]> {
  const { root, definitions, packages = [], guest } = options;
  const named = definitions === undefined ? null : [definitions].flat();
  const places = named?.map((path) => resolve(root, path)) ?? [
    `${root} (for ${FILE_NAMES.join(', ')}, and what package.xml or package.json declares)`,
  ];
  const looked = [...places, ...packages.map((name) => `the package ${name}`), 'the option "jobs"'];
  const where = `It looked in ${looked.join(', ')}.`;
  // With no config, the CLI has neither the site's handlers nor its option "definitions".
  const isGuessing = guest && !options.handlers && engine.poller.settings.catalog !== undefined;
  const hasJobs = anyJob(
    engine,
    ({ local, record }) => local || record?.setup.made || (guest && record),
  );
  const level = hasJobs || isGuessing ? 'warning' : 'error';

  const loaded = Object.keys(watched).filter((path) => /\.(xml|ini)$/i.test(path));
  const isDeliberate = named?.length === 0 || (isGuessing && hasJobs);
  const near = isDeliberate ? [] : filesNear(root, loaded.length === 0);
  const problems = near
    .filter((file) => !loaded.some((other) => other === file || areCopies(file, other)))
    .map((file): Problem => {
      const message = `The site does not load this file. ${where} Add the file to "definitions", or rename it.`;
      return { level, kind: 'definition', file, message };
    });
  const isExplained = problems.length > 0 || engine.options.definitions.problems.length > 0;
  if (hasJobs || isExplained || options.execute === false) return problems;
  const advice = `${where} Check the option "root", and that the definitions were deployed.`;
  const hasHandlers = engine.executor.handlerNames.length > 0;
  if (anyJob(engine, isLeft) && named?.length !== 0) {
    const message = `The site had jobs, and has none now. ${advice} If it is to have none, set definitions: [].`;
    // With handlers, this may be a worker or a script beside the site.
    return [{ level: hasHandlers ? 'warning' : level, kind: 'definition', message }];
  }
  if (hasHandlers || options.queue || (await hadTasks(engine))) return [];
  return [{ level, kind: 'definition', message: `The site has no job and no handler. ${advice}` }];
}

function anyJob({ jobs }: Engine, fits: (entry: JobEntry) => unknown): boolean {
  for (const entry of jobs.all()) if (fits(entry)) return true;
  return false;
}

const isLeft = ({ record }: JobEntry) => record && !record.setup.removed && !record.setup.renamedTo;

/** Tasks that are modules, URLs, commands or scripts need no handler. Alerts are not the site's. */
async function hadTasks({ store }: Engine): Promise<boolean> {
  const limit = TASK_SAMPLE;
  const found = [
    await store.tasks({ ...TASK_PAGE, limit }),
    await store.runs({ jobId: null, limit }),
  ];
  return found.flat().some((task) => !isAlert(task));
}

/** In the root, and above it up to its package's folder. With `below`, one level down too. */
function filesNear(root: string, below: boolean): string[] {
  const above = [...upward(root)];
  const project = [...upward(projectOf(root))].find((at) => existsSync(join(at, 'package.json')));
  const top = above.indexOf(project ?? root);
  const folders = [root, ...above.slice(1, top + 1), ...(below ? subfoldersOf(root) : [])];
  return folders
    .flatMap((folder) => FILE_NAMES.map((name) => join(folder, name)))
    .filter(existsSync);
}

/** One that is a package of its own has its jobs loaded only when the site names it. */
function subfoldersOf(root: string): string[] {
  try {
    return readdirSync(root, { withFileTypes: true })
      .filter((entry) => entry.isDirectory() && !entry.name.startsWith('.'))
      .slice(0, MAX_SUBFOLDERS)
      .map(({ name }) => join(root, name))
      .filter((folder) => !existsSync(join(folder, 'package.json')));
  } catch {
    // The definitions report a root that cannot be read.
    return [];
  }
}

function areCopies(a: string, b: string): boolean {
  try {
    return readFileSync(a).equals(readFileSync(b));
  } catch {
    return false;
  }
}
