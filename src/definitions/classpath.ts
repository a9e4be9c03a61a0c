import { dirname, resolve } from 'node:path';
import { FieldError, quote } from './checks.js';
import { isInside } from './paths.js';

const SCRIPT_ENDING = /\.[cm]?[jt]s$/i;
const ENDING = /(\.class)?\.(php|[cm]?[jt]s)$/i;

/** `X` for `lib/X.class.php`, `jobs/X.js` and `wcf\system\cronjob\X`. */
export function baseName(handler: string): string {
  const start = Math.max(handler.lastIndexOf('/'), handler.lastIndexOf('\\')) + 1;
  return handler.slice(start).replace(ENDING, '');
}

function endings(): string[] {
  const loadsTypeScript =
    (process.features as { typescript?: unknown }).typescript ||
    process.versions.bun ||
    process.versions.deno ||
    require.extensions?.['.ts'];
  return ['.js', '.mjs', '.cjs', '.class.js', ...(loadsTypeScript ? ['.ts'] : [])];
}

/**
 * The path of a handler's module, from the declaring file's folder and then from the package's.
 * Throws if it leads out of the package.
 */
function pathsOf(handler: string, file: string, packageFolder: string): string[] {
  const isClassName = !handler.includes('/') && !ENDING.test(handler);
  // A class name starts with its application, such as `wcf`, which stands for the package's lib.
  const written = isClassName ? `lib/${handler.replace(/^\\?([^\\]*\\)?/, '')}` : handler;
  const path = written.replaceAll('\\', '/');
  const paths = [...new Set([dirname(file), packageFolder])]
    .map((folder) => resolve(folder, path))
    .filter((candidate) => isInside(packageFolder, candidate));
  if (paths.length > 0 && !/^[a-z]:\//i.test(path)) return paths;
  throw new FieldError(
    'module',
    `${quote(handler)} leads out of its package. Write a path inside ${packageFolder}.`,
  );
}

/** Where the module of a classpath or classname may be, best first. */
export function candidatesOf(handler: string, file: string, packageFolder: string): string[] {
  const paths = pathsOf(handler, file, packageFolder);
  if (SCRIPT_ENDING.test(handler)) return paths;
  return paths.flatMap((path) => endings().map((ending) => path.replace(ENDING, '') + ending));
}
