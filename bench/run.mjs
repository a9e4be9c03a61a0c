// Installs the peers if need be, and this package beside them, so that all are loaded alike.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'rolldown';

const here = import.meta.dirname;
const modules = join(here, 'node_modules');
const read = (path) => JSON.parse(readFileSync(join(here, path), 'utf8'));
const { dependencies } = read('package.json');
const npm = (...args) =>
  execFileSync('npm', args, { cwd: here, stdio: ['ignore', process.stderr, process.stderr] });

if (!Object.keys(dependencies).every((name) => existsSync(join(modules, name)))) {
  // The package `node` comes last. Once it is there, install scripts would build addons for it.
  npm('ci', '--ignore-scripts');
  npm('rebuild', 'better-sqlite3', 'msgpackr-extract');
  npm('rebuild', 'node');
}
rmSync(join(modules, 'visitcron'), { recursive: true, force: true });
for (const name of ['package.json', 'dist']) {
  cpSync(join(here, '..', name), join(modules, 'visitcron', name), { recursive: true });
}
// A peer may have brought another version of one of this package's own dependencies.
symlinkSync(join(here, '../node_modules'), join(modules, 'visitcron/node_modules'));
// The public `nextSlots` compiles on each call. The engine compiles once and steps, as peers do,
// so the goals on stepping get that part of the source as a bundle of its own.
await build({
  input: join(here, '../src/schedule/compile.ts'),
  platform: 'node',
  external: Object.keys(read('../package.json').dependencies),
  output: { file: join(modules, 'visitcron/schedule.cjs'), format: 'cjs' },
});
await import('./harness/main.mjs');
