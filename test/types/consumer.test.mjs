// Compiles the files in consumer/ as a strict project that has the package installed.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { scratchSite } from '../support/site.mjs';

const checkout = join(import.meta.dirname, '../..');
const tsc = join(checkout, 'node_modules/typescript/bin/tsc');

for (const type of ['commonjs', 'module']) {
  test(`a strict project of type ${type} compiles, and its mistakes are errors`, (t) => {
    const site = scratchSite(t);
    symlinkSync(join(checkout, 'node_modules'), join(site.folder, 'node_modules'), 'junction');
    mkdirSync(join(site.root, 'node_modules'));
    symlinkSync(checkout, join(site.root, 'node_modules/visitcron'), 'junction');
    cpSync(join(import.meta.dirname, 'consumer'), site.root, { recursive: true });
    const compilerOptions = {
      module: 'nodenext',
      target: 'es2023',
      types: ['node'],
      strict: true,
      declaration: true,
      noEmit: true,
    };
    site.write('package.json', JSON.stringify({ type }));
    site.write('tsconfig.json', JSON.stringify({ compilerOptions }));
    const { status, stdout, stderr } = spawnSync(process.execPath, [tsc], { cwd: site.root });
    assert.equal(status, 0, `${stdout}${stderr}`);
  });
}
