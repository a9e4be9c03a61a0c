// Version 0.1.0, built from the repository's history, for tests that run it beside this one.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';
import { run } from './installed.mjs';

const COMMIT = 'cbe69ee';
const root = join(import.meta.dirname, '../../..');

function extract(folder, ...paths) {
  const archive = join(folder, 'source.tar');
  execFileSync('git', ['archive', '-o', archive, COMMIT, ...paths], { cwd: root });
  execFileSync('tar', ['-xf', archive], { cwd: folder });
}

/** Builds and packs it in a new folder, with the tools and libraries of its own lock file. */
export async function packReleased(source) {
  mkdirSync(source);
  extract(source);
  await run(source, ['npm', 'ci', '--prefer-offline', '--no-audit', '--no-fund']);
  await run(source, ['npm', 'pack', '--ignore-scripts']);
  return { source, tarball: join(source, 'visitcron-0.1.0.tgz') };
}

/** Gives a new folder, in which `dist/src/index.js` is the entry point. The caller removes it. */
export async function buildReleased() {
  const folder = mkdtempSync(join(tmpdir(), 'visitcron-released-'));
  extract(folder, 'src', 'package.json');
  symlinkSync(join(root, 'node_modules'), join(folder, 'node_modules'));
  const entryPoints = readdirSync(join(folder, 'src'), { recursive: true })
    .filter((name) => name.endsWith('.ts'))
    .map((name) => join(folder, 'src', name));
  await build({ entryPoints, outdir: join(folder, 'dist/src'), format: 'cjs', platform: 'node' });
  return folder;
}
