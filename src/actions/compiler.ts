import { existsSync, lstatSync, mkdirSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { upward } from '../definitions/project.js';
import { requireFrom } from '../definitions/site-entry.js';
import { findTsconfig } from '../definitions/tsconfig.js';
import type { Compiler } from './in-child/transpile.js';

export function findCompiler(file: string): Compiler {
  return { jiti: jitiPath(file), cacheDir: cacheDirOf(file), classes: classOptionsOf(file) };
}

/** Where tsconfig.json is not deployed, decorators count as experimental ones. */
function classOptionsOf(file: string): Compiler['classes'] {
  const { options = {}, isComplete = false } = findTsconfig(dirname(file)) ?? {};
  const isOldTarget = /^es([356]|201\d|202[01])$/i.test(String(options.target));
  return {
    experimentalDecorators: Boolean(options.experimentalDecorators ?? !isComplete),
    useDefineForClassFields: Boolean(options.useDefineForClassFields ?? !isOldTarget),
  };
}

/** It is beside this package or, if that was bundled, beside the site's copy. */
function jitiPath(file: string): string {
  const starts = [
    () => __filename,
    () => requireFrom(file).resolve('visitcron/package.json'),
    () => file,
  ];
  for (const start of starts) {
    try {
      return requireFrom(start()).resolve('jiti');
    } catch {
      // A bundle has no `__filename`, or no packages beside it.
    }
  }
  throw new Error(
    'TypeScript needs the package "jiti", which is not installed here. Install it, or deploy the file as JavaScript.',
  );
}

/**
 * A cache spares each start of the site a third of a second in which it could not answer. What is
 * in it gets run, so it is used only if no other user can read or replace it.
 */
function cacheDirOf(file: string): string | false {
  const packages = [...upward(dirname(file))]
    .map((folder) => join(folder, 'node_modules'))
    .find(existsSync);
  if (packages === undefined) return false;
  const dir = join(packages, '.cache/visitcron');
  const me = process.getuid?.();
  const isOurs = ({ uid, mode }: { uid: number; mode: number }, forbidden: number) =>
    me === undefined || (uid === me && (mode & forbidden) === 0);
  try {
    if (!isOurs(statSync(packages), 0o022)) return false;
    mkdirSync(dir, { recursive: true, mode: 0o700 });
    return isOurs(lstatSync(dirname(dir)), 0o022) && isOurs(lstatSync(dir), 0o077) && dir;
  } catch {
    // The site's folder may be read-only.
    return false;
  }
}
