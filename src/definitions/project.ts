import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';

export const BUILD_OUTPUTS = ['dist', 'build', '.next', '.output'];

/** The folder, and each above it. */
export function* upward(start: string): Generator<string> {
  yield start;
  if (dirname(start) !== start) yield* upward(dirname(start));
}

/** Whether the path is the folder or lies in it, going by their text. */
export function startsAt(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder + sep);
}

/** The path with its links resolved, as far as it still exists. */
export function resolveLinks(path: string): string {
  try {
    // On Windows `c:\site` is `C:\Site`, and only the system knows how it is really spelled.
    return process.platform === 'win32' ? realpathSync.native(path) : realpathSync(path);
  } catch {
    return dirname(path) === path ? path : join(resolveLinks(dirname(path)), basename(path));
  }
}

/** Undefined if the folder has no package.json that gives one. */
export function packageName(folder: string): string | undefined {
  try {
    const { name } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8').trim());
    return typeof name === 'string' ? name : undefined;
  } catch {
    return undefined;
  }
}

/** The project whose build output is or holds this folder. Any other folder is its own project. */
export function projectOf(root: string): string {
  const folders = [...upward(root)];
  for (const [index, folder] of folders.entries()) {
    const [project, output] = [dirname(folder), basename(folder)];
    if (!BUILD_OUTPUTS.includes(output) || !existsSync(join(project, 'package.json'))) continue;
    // Frameworks write packages into their hidden folders, but a "build" may hold another site.
    const packages = output.startsWith('.') ? [] : folders.slice(0, index + 1).map(packageName);
    const name = packageName(project);
    if (packages.every((inner) => (inner ?? name) === name)) return projectOf(project);
  }
  return root;
}

/** `root` if it is build output, and the folders in which its project's build usually ends up. */
export function outputsOf(root: string): string[] {
  const project = projectOf(root);
  const usual = ['dist', 'build', '.next/standalone', '.output/server'];
  return [...(root === project ? [] : [root]), ...usual.map((name) => join(project, name))];
}
