import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { BUILD_OUTPUTS, packageName, projectOf, startsAt, upward } from './project.js';

/** Folders that hold the main script within a site or its build output. */
const INNER = ['server', 'src', 'standalone'];

/**
 * The folder of a bundled site that names no `root`. Its code cannot know where it lies, since a
 * bundler rewrites `__dirname`. The working directory alone will not do either: service managers
 * start every site in `/` or in the home folder, and all of them would share one store.
 */
export function bundledRoot(site: string | null): string {
  const cwd = process.cwd();
  const isSite = (folder: string) =>
    existsSync(join(projectOf(folder), 'package.json')) &&
    (packageName(projectOf(folder)) ?? null) === site;
  const script = process.argv[1] && resolve(process.argv[1]);
  if (isSite(cwd) || !script || script.split(sep).includes('node_modules')) return cwd;

  const folders = [...upward(dirname(script))];
  const project = folders.find(isSite);
  if (project) return projectOf(project);
  const top = folders.find((folder) => !INNER.includes(basename(folder))) ?? cwd;
  if (BUILD_OUTPUTS.includes(basename(top))) return dirname(top);
  // Passenger and LiteSpeed run a script of their own, in the site's folder.
  const isAbove = startsAt(cwd, script) || cwd === dirname(cwd);
  return isAbove && packageName(cwd) === undefined ? top : cwd;
}
