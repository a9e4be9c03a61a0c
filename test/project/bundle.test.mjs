// What the build makes of the source, seen through the package's public entry points.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { test } from 'node:test';
import { cronjobsXml, scratchSite } from '../support/site.mjs';

const root = join(import.meta.dirname, '../..');
const require = createRequire(import.meta.url);
const { exports } = require('visitcron/package.json');

/** Runs `body` in a new process, and gives its result, with the files and builtins that it loaded. */
function inNewProcess(body, data = {}, flags = []) {
  const code = `
    const before = new Set(process.moduleLoadList);
    (async () => (${body})(require, ${JSON.stringify(data)}))().then((result) => {
      const builtins = process.moduleLoadList.filter((name) => !before.has(name)).join();
      console.log(JSON.stringify({ result, builtins, files: Object.keys(require.cache) }));
    });`;
  return JSON.parse(execFileSync(process.execPath, [...flags, '-e', code], { cwd: root }));
}

for (const [entry, { types }] of Object.entries(exports).filter(([, target]) => target.types)) {
  const name = `visitcron${entry.slice(1)}`;
  test(`${name} gives what its source exports, by require and by import`, async () => {
    const source = await import(types.replace('./dist/types', '../..').replace('.d.ts', '.ts'));
    const [required, imported] = [require(name), await import(name)];
    assert.deepEqual(Object.keys(required).sort(), Object.keys(source));
    for (const key of Object.keys(source)) assert.equal(imported[key], required[key], key);
  });
}

test('all entries share one Cron class', async (t) => {
  const site = await require('visitcron/testing').testSite();
  t.after(() => site.close());
  assert.ok(site.cron instanceof require('visitcron').createCron().constructor);
});

for (const adapter of ['express', 'koa', 'fastify', 'fetch']) {
  test(`a start with ${adapter} loads a few files and no costly builtin`, () => {
    const { files, builtins } = inNewProcess((require, adapter) => {
      require(`visitcron/${adapter}`).middleware(require('visitcron').createCron({ jobs: [] }));
    }, adapter);
    assert.ok(files.length <= 3, String(files));
    assert.doesNotMatch(builtins, /crypto|http|child_process|zlib/);
  });
}

test('mounting the routes and naming a database load no engine and no library', () => {
  const { files } = inNewProcess((require) => {
    const store = require('visitcron/mysql').mysqlStore({ getConnection() {} });
    const cron = require('visitcron').createCron({ store });
    const { admin, beacon, status } = require('visitcron/express');
    admin(cron, { password: 'secret' });
    beacon(cron, { wait: true, budget: '20s' });
    status(cron);
  });
  assert.doesNotMatch(files.map((file) => file.slice(root.length)).join(), /engine|node_modules/);
});

test('a job runs where neither import() nor require() of an ES module works, as in Jest', (t) => {
  const site = scratchSite(t);
  site.write('cronjobs.xml', cronjobsXml({ classpath: 'lib/Tidy.class.php' }));
  const refuseImports = site.write(
    'refuse.mjs',
    'export const resolve = (name) => Promise.reject(new Error(name));',
  );
  const { result, builtins } = inNewProcess(
    async (require, { refuseImports, ...options }) => {
      require('node:module').register(require('node:url').pathToFileURL(refuseImports));
      const cron = require('visitcron').createCron({ ...options, handlers: { Tidy() {} } });
      const { status } = await cron.runNow('Tidy');
      await cron.close();
      return status;
    },
    { root: site.root, stateDir: site.stateDir, refuseImports },
    ['--no-experimental-require-module'],
  );
  assert.equal(result, 'succeeded');
  assert.doesNotMatch(builtins, /https|child_process/);
});

test('a site in a worker thread sends its parent nothing', (t) => {
  const { root, stateDir } = scratchSite(t);
  const { result } = inNewProcess(
    async (require, workerData) => {
      const { Worker } = require('node:worker_threads');
      const code = `const { parentPort, workerData } = require('node:worker_threads');
        const cron = require('visitcron').createCron(workerData);
        cron.runDue().then(() => cron.close()).then(() => parentPort.postMessage('closed'));`;
      return require('node:events').once(new Worker(code, { eval: true, workerData }), 'message');
    },
    { root, stateDir },
  );
  assert.deepEqual(result, ['closed']);
});

test('with source maps on, a stack names the line of the source', () => {
  const { result } = inNewProcess(
    (require) => {
      try {
        require('visitcron/express').middleware();
      } catch (error) {
        return error.stack;
      }
    },
    {},
    ['--enable-source-maps'],
  );
  const [, file, line] = /\((.+express\.ts):(\d+):/.exec(result);
  const lines = require('node:fs').readFileSync(file, 'utf8').split('\n');
  assert.match(lines[line - 1], /'middleware'/);
});
