// Version 0.1.0, built from the repository's history, for tests that run it beside this one.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';

const COMMIT = 'cbe69ee';
const root = join(import.meta.dirname, '../../..');

/** Gives a new folder, in which `dist/src/index.js` is the entry point. The caller removes it. */
export async function buildReleased() {
  const folder = mkdtempSync(join(tmpdir(), 'visitcron-released-'));
  const archive = join(folder, 'source.tar');
  execFileSync('git', ['archive', '-o', archive, COMMIT, 'src', 'package.json'], { cwd: root });
  execFileSync('tar', ['-xf', archive], { cwd: folder });
  symlinkSync(join(root, 'node_modules'), join(folder, 'node_modules'));
  const entryPoints = readdirSync(join(folder, 'src'), { recursive: true })
    .filter((name) => name.endsWith('.ts'))
    .map((name) => join(folder, 'src', name));
  await build({ entryPoints, outdir: join(folder, 'dist/src'), format: 'cjs', platform: 'node' });
  return folder;
}
