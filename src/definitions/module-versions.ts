import { existsSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { projectOf, resolveLinks, upward } from './project.js';
import { entryFile, runsSources, TYPESCRIPT, toolEntry } from './site-entry.js';

/** Where compilers and frameworks expect a site's sources, and where tsc is told to put its output. */
export const SOURCE_FOLDERS = ['src', 'server'];
export const OUTPUT_FOLDERS = ['dist', 'build'];

export const SCRIPT_ENDING = /\.([cm]?)[jt]s$/i;

/**
 * The files that a module's path may stand for, best first: the path itself, and its source or what
 * tsc has made of it. So one path serves a site whichever of the two it runs.
 */
export function* versionsOf(path: string): Generator<string> {
  const folders = path.split(sep);
  const isInPackage = folders.includes('node_modules');
  const isSource = TYPESCRIPT.test(path) || folders.some((name) => SOURCE_FOLDERS.includes(name));
  // Most sites have no build, and should not pay for a search.
  if (SCRIPT_ENDING.test(path) && (isInPackage || !(isSource || runsSources()))) yield path;

  const project = isInPackage ? undefined : projectAround(path);
  const entry = project ? relative(resolveLinks(project), entryFile()).split(sep) : [];
  const isInOutput = OUTPUT_FOLDERS.includes(entry[0] as string);
  const prefersSources = !isInOutput && runsSources();
  const [, kind] = SCRIPT_ENDING.exec(path) ?? [];
  const scripts = kind === undefined ? ['.js', '.mjs', '.cjs', '.class.js'] : [`.${kind}js`];
  const typed = kind === undefined ? ['.ts', '.mts', '.cts'] : [`.${kind}ts`];
  const endings = prefersSources ? [...typed, ...scripts] : [...scripts, ...typed];
  const stem = path.replace(SCRIPT_ENDING, '');
  const files = (stems: string[], all: string[]) =>
    stems.flatMap((one) => all.map((end) => one + end));
  if (project === undefined) return yield* [...files([stem], endings), path];

  const { sources, outputs } = stemsOf(project, stem, entry);
  const [written, built] = [files(sources, endings), files(outputs, scripts)];
  if (isInOutput) yield* [...built, ...written];
  else if (prefersSources) {
    // Only a config that was deployed without the other sources makes do with the build.
    const isAlone = toolEntry() && !SOURCE_FOLDERS.some((name) => existsSync(join(project, name)));
    yield* [...written, ...(isAlone ? built : [])];
  } else {
    // A host's own file, or a line that imports the build, has started the site.
    yield* [...files([stem], scripts), ...built, ...written];
  }
  yield path;
}

function projectAround(path: string): string | undefined {
  const folder = [...upward(dirname(path))].find((one) => existsSync(join(one, 'package.json')));
  return folder && projectOf(folder);
}

/**
 * The paths, without endings, at which a module's source and its compiled form may be. tsc leaves
 * the source folder's name out of its output unless it compiles more than that folder.
 */
function stemsOf(project: string, stem: string, [entryTop, entryNext]: string[]) {
  const parts = relative(project, stem).split(sep);
  if (parts.length > 1 && OUTPUT_FOLDERS.includes(parts[0] as string)) parts.shift();
  const own = join(...parts);
  const isInSources = parts.length > 1 && SOURCE_FOLDERS.includes(parts[0] as string);
  const present = (names: string[]) => names.filter((name) => existsSync(join(project, name)));
  const inSources = isInSources ? [] : SOURCE_FOLDERS.map((name) => join(name, own));
  const layouts = [own, ...(isInSources ? [join(...parts.slice(1))] : inSources)];
  // An earlier build may have left another layout behind. That of the running one goes first.
  const isNested = (path: string) => SOURCE_FOLDERS.includes(path.split(sep)[0] as string);
  const isAsEntry = (path: string) => isNested(path) === isNested(entryNext ?? '');
  const ordered = layouts.toSorted((a, b) => Number(isAsEntry(b)) - Number(isAsEntry(a)));
  const tops = OUTPUT_FOLDERS.includes(entryTop as string)
    ? [entryTop as string]
    : present(OUTPUT_FOLDERS);
  return {
    sources: [own, ...inSources].map((path) => join(project, path)),
    outputs: tops.flatMap((top) => ordered.map((path) => join(project, top, path))),
  };
}
