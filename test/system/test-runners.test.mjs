// The packed package in the tests of a site, under the real Jest and vitest.
import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { packed, run } from './support/installed.mjs';
import { writeTestedSite } from './support/tested-site.mjs';

/** An isolated module runs at the lowest priority, and so waits on a busy machine. */
const PATIENCE = '--testTimeout=60000';
const JEST = 'node_modules/jest/bin/jest.js';
const jestRuns = {
  'as it comes': { kind: 'jest', command: [JEST], store: 'memoryStore' },
  'with fake timers for all tests': {
    kind: 'jest',
    command: [JEST, '--config', '{ "fakeTimers": { "enableGlobally": true } }'],
  },
  'with ts-jest': { kind: 'ts-jest', command: [JEST, '--preset', 'ts-jest'] },
  'in its ESM mode': { kind: 'jest-esm', command: ['--experimental-vm-modules', JEST] },
};
const VITEST = ['node_modules/vitest/vitest.mjs', 'run'];
const withTsJest = { 'ts-jest': '29', typescript: '5' };
const RUNNERS = {
  'Jest 29': [{ jest: '29', ...withTsJest }, jestRuns],
  'Jest 30': [{ jest: '30', ...withTsJest }, jestRuns],
  'vitest 4': [
    { vitest: '4' },
    {
      'as it comes': { kind: 'vitest', command: VITEST, store: 'fileStore' },
      'in threads': { kind: 'vitest', command: [...VITEST, '--pool', 'threads'] },
    },
  ],
};

const folder = mkdtempSync(join(tmpdir(), 'visitcron-runners-'));
let tarball;
before(async () => {
  tarball = await packed(folder);
});
after(() => rmSync(folder, { recursive: true, force: true }));

for (const [name, [devDependencies, runs]] of Object.entries(RUNNERS)) {
  describe(name, () => {
    const project = join(folder, name);
    before(async () => {
      mkdirSync(project);
      const manifest = { dependencies: { visitcron: `file:${tarball}` }, devDependencies };
      writeFileSync(join(project, 'package.json'), JSON.stringify(manifest));
      await run(project, ['npm', 'install', '--prefer-offline', '--no-audit', '--no-fund']);
    });

    for (const [how, { command, ...site }] of Object.entries(runs)) {
      test(`a site's tests pass ${how}`, async () => {
        writeTestedSite(project, site);
        const env = { XDG_STATE_HOME: join(folder, 'state'), NO_COLOR: '1', NODE_TEST_CONTEXT: '' };
        const { stdout, stderr } = await run(
          project,
          [process.execPath, ...command, PATIENCE],
          env,
        );
        assert.ok(/Tests:? +(\d+) passed/.exec(stdout + stderr)[1] >= 21, stdout + stderr);
        assert.doesNotMatch(stdout + stderr, /did not exit|failed to exit|torn down/);
      });
    }
  });
}
