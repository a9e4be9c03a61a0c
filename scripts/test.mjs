// Runs every *.test.mjs under a folder. Node 20's test runner takes no glob patterns.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join, normalize } from 'node:path';
import { parseArgs } from 'node:util';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { except: { type: 'string' }, serial: { type: 'boolean' } },
});
const [folder] = positionals;
const files = readdirSync(folder, { recursive: true })
  .map((name) => join(folder, name))
  .filter((file) => file.endsWith('.test.mjs'))
  .filter((file) => !values.except || !file.startsWith(normalize(values.except)))
  .sort();
if (files.length === 0) throw new Error(`No tests under ${folder}`);

const flags = ['--test', '--test-reporter=spec', `--test-concurrency=${values.serial ? 1 : 2}`];
const { status } = spawnSync(process.execPath, [...flags, ...files], { stdio: 'inherit' });
process.exit(status ?? 1);
