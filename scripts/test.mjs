// Runs every *.test.mjs in the given folders and files, on the TypeScript source.
// Node 20's test runner takes no glob patterns.
import { spawnSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { join, normalize } from 'node:path';
import { parseArgs } from 'node:util';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { serial: { type: 'boolean' }, watch: { type: 'boolean' } },
});
/** Some folders install packages of their own, whose tests are not ours. */
const testsIn = (path) =>
  statSync(path).isFile()
    ? [path]
    : readdirSync(path, { withFileTypes: true })
        .filter((entry) =>
          entry.isDirectory() ? entry.name !== 'node_modules' : entry.name.endsWith('.test.mjs'),
        )
        .flatMap(({ name }) => testsIn(join(path, name)));

// The system tests need programs besides Node, so they run only when named.
const files = positionals.length
  ? positionals.flatMap(testsIn)
  : testsIn('test').filter((file) => !file.startsWith(normalize('test/system')));
if (files.length === 0) throw new Error(`No tests under ${positionals}`);

const flags = ['--test', '--test-reporter=spec', `--test-concurrency=${values.serial ? 1 : 2}`];
if (values.watch) flags.push('--watch');
const { status } = spawnSync(
  process.execPath,
  ['--import=./scripts/source.mjs', ...flags, ...files.sort()],
  {
    stdio: 'inherit',
  },
);
process.exit(status ?? 1);
