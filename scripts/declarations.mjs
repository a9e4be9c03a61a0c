// Writes the type declarations that the package's entry points lead to, and no others.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, posix } from 'node:path';

const RELATIVE_IMPORT = /(?:from |import\(?\s?)['"](\.[^'"]*)\.js['"]/g;

/** `entries` are paths within `folder`. */
export function writeDeclarations(folder, entries) {
  const all = mkdtempSync(join(tmpdir(), 'visitcron-types-'));
  try {
    const tsc = ['node_modules/typescript/bin/tsc', '--outDir', all];
    execFileSync(process.execPath, tsc, { stdio: 'inherit' });
    const needed = new Set(entries);
    for (const file of needed) {
      cpSync(join(all, file), join(folder, file));
      for (const [, path] of readFileSync(join(all, file), 'utf8').matchAll(RELATIVE_IMPORT))
        needed.add(posix.join(posix.dirname(file), `${path}.d.ts`));
    }
  } finally {
    rmSync(all, { recursive: true, force: true });
  }
}
