// Installs the peers if need be, and this package beside them, so that all are loaded alike.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';

const here = import.meta.dirname;
const modules = join(here, 'node_modules');
const { dependencies } = JSON.parse(readFileSync(join(here, 'package.json'), 'utf8'));

if (!Object.keys(dependencies).every((name) => existsSync(join(modules, name)))) {
  execFileSync('npm', ['ci'], { cwd: here, stdio: ['ignore', process.stderr, process.stderr] });
}
rmSync(join(modules, 'visitcron'), { recursive: true, force: true });
for (const name of ['package.json', 'dist']) {
  cpSync(join(here, '..', name), join(modules, 'visitcron', name), { recursive: true });
}
await import('./harness/main.mjs');
