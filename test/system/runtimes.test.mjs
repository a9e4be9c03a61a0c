// One site, from the packed package, on each runtime and through each bundler.
import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { eventually } from '../support/site.mjs';
import { checkout, run } from './support/installed.mjs';
import { environmentOf, notesIn, startSite } from './support/running-site.mjs';
import { installers, installTools, nodeOf, SETUPS } from './support/runtimes.mjs';

const folder = fs.mkdtempSync(join(tmpdir(), 'visitcron-runtimes-'));
after(() => fs.rmSync(folder, { recursive: true, force: true }));
await installTools();
const install = await installers(folder);

function isAlive(pid) {
  try {
    return !/\) Z /.test(fs.readFileSync(`/proc/${pid}/stat`, 'latin1'));
  } catch {
    return false;
  }
}

function assertSucceeded({ status, error, output }, pattern) {
  assert.deepEqual([status, error], ['succeeded', null], output);
  if (pattern) assert.match(output, pattern);
}

describe('a site', { concurrency: 2 }, () => {
  for (const [name, setup] of Object.entries(SETUPS)) describeSite(name, setup);
});

/** Each test goes on from the state that the one before it left. */
function describeSite(name, setup) {
  describe(name, { concurrency: 1 }, () => {
    const root = join(folder, name.replace(/\W+/g, ' '));
    let { app } = setup;
    const start = (t, time = '13:01') => startSite(t, root, app, time);
    const notes = (pattern) => notesIn(root).filter((line) => pattern.test(line));
    const journals = () =>
      fs.readdirSync(join(root, 'state')).filter((file) => /\.log$|^draft/.test(file));
    const generation = () => Number(/journal-(\d+)/.exec(journals())[1]);

    before(async () => {
      await install[setup.installer](root);
      if (!setup.build) return;
      const built = await setup.build(root);
      assert.deepEqual(built.warnings, []);
      app = built.app;
    });

    test('a visit runs the jobs of an XML file, of a package and in code', async (t) => {
      const early = await start(t, '12:30');
      await early.call('ready');
      await early.stop();
      assert.deepEqual(notes(/./), []);
      const site = await start(t);
      assert.equal(await site.visit(), 'hello');
      await eventually(() => notes(/./).length >= 3, 'three jobs');
      await site.call('runDue');
      assert.deepEqual(notes(/./).sort(), ['code', 'module', 'package']);
      assert.deepEqual((await site.call('health')).problems, []);
      await site.stop();
    });

    test('each kind of action works, fails and is stopped', async (t) => {
      const { perform, url, pid, call, stop } = await start(t);
      await t.test('a handler', async () => {
        assertSucceeded(await perform({ handler: 'steps', args: 'sleeps' }));
        assert.deepEqual(notes(/^sleeps/), ['sleeps first', 'sleeps second']);
        assert.equal((await perform({ handler: 'fail' })).error, 'outer: inner');
      });
      await t.test('a URL', async () => {
        assertSucceeded(await perform({ url }), /hello/);
        assertSucceeded(await perform({ url, capture: '>page.txt' }));
        assert.equal(fs.readFileSync(join(root, 'page.txt'), 'utf8'), 'hello');
      });
      await t.test('a command', async () => {
        assertSucceeded(await perform({ command: 'echo grüß | cat' }), /^grüß$/m);
        assert.equal((await perform({ command: ['sh', '-c', 'exit 3'] })).code, 3);
        const stuck = await perform({ command: 'sleep 600 & echo $!; wait', timeout: '1s' });
        assert.equal(stuck.status, 'timedOut');
        assert.equal(isAlive(/^\d+$/m.exec(stuck.output)[0]), false);
      });
      await t.test('an isolated module', async () => {
        const isolated = { module: 'jobs/isolated.mjs', isolate: true };
        assertSucceeded(await perform(isolated), new RegExp(`^pid (?!${pid}\\b)\\d+\\s*$`));
        assert.deepEqual(notes(/^isolated/), ['isolated']);
        assert.equal((await perform({ ...isolated, args: 'fail' })).error, 'outer: inner');
        assert.equal(
          (await perform({ ...isolated, args: 'spin', timeout: 500 })).status,
          'timedOut',
        );
      });
      await t.test('a module in TypeScript', async () => {
        for (const isolate of [false, true])
          assertSucceeded(await perform({ module: 'jobs/typed.ts', isolate }), /^Daily\s*$/);
      });
      await t.test('a script', async () => {
        const script = `require('blog-jobs')('required');
          (await import('blog-jobs')).default('imported');
          console.log('first');
          setTimeout(() => ScriptQ.Echo(ScriptQ.JobArguments[0]), 10);`;
        assertSucceeded(await perform({ script, args: ['second'] }), /^first\nsecond\s*$/);
        assert.deepEqual(notes(/^(required|imported)/), ['required', 'imported']);
        const errorOf = async (script) => (await perform({ script })).error;
        assert.equal(await errorOf(`throw new Error('outer', { cause: 'inner' })`), 'outer: inner');
        assert.equal(await errorOf(`setTimeout(() => { throw new Error('late'); })`), 'late');
        assert.match(await errorOf('process.exit(4)'), /code 4/);
        assert.match(await errorOf('await new Promise(() => {})'), /never/);
      });
      await t.test('a large job document', async () => {
        const document = `<job><handler>note</handler><args>"picked"</args><!-- ${'x'.repeat(100_000)} --></job>`;
        fs.mkdirSync(join(root, 'pickup'), { recursive: true });
        fs.writeFileSync(join(root, 'pickup/large.xml'), document);
        await eventually(() => call('runDue').then(() => notes(/^task picked/).length), 'the task');
      });
      await call('cancelTasks', {});
      await stop();
    });

    test('after a compaction and kill -9, commands are dead and steps go on', async (t) => {
      const site = await start(t);
      await site.call('enqueue', { handler: 'steps', args: 'hangs' });
      await eventually(() => notes(/^hangs second/).length, 'the second step');
      const first = generation();
      for (let task = 0; task < 30; task++)
        await site.perform({ handler: 'ignore', args: 'x'.repeat(100_000) });
      await eventually(() => generation() > first && journals().length === 1, 'a compaction');
      const command = 'setsid sleep 600 & echo "sleeper $!" >> notes.txt; wait';
      await site.call('enqueue', { command, retryInterrupted: false });
      const [, sleeper] = (await eventually(() => notes(/^sleeper/)[0], 'the command')).split(' ');
      t.after(() => isAlive(sleeper) && process.kill(Number(sleeper), 'SIGKILL'));
      await site.kill();
      await eventually(() => !isAlive(sleeper), 'the end of the command');

      const next = await start(t, '13:10');
      await eventually(() => next.visit().then(() => notes(/^hangs/).length === 3), 'the retry');
      assert.deepEqual(notes(/^hangs/), ['hangs first', 'hangs second', 'hangs second']);
      await next.call('runDue');
      await next.call('cancelTasks', {});
      await next.stop();
      assert.deepEqual(journals(), [`journal-${first + 1}.log`]);
    });

    test('two processes share the tasks, and run each once', async (t) => {
      const sites = await Promise.all([start(t, '14:01'), start(t, '14:01')]);
      const names = Array.from({ length: 300 }, (_, index) => `shared${index}`);
      await Promise.all(sites.map((site) => site.call('ready')));
      await Promise.all(
        sites.map((site, half) => {
          const own = names.filter((_, index) => index % 2 === half);
          return site.call(
            'enqueueMany',
            own.map((args) => ({ handler: 'note', args })),
          );
        }),
      );
      await Promise.all(sites.map((site) => site.call('runDue')));
      await Promise.all(sites.map((site) => site.stop()));
      const done = notes(/^task shared/).map((line) => line.split(' '));
      assert.deepEqual(done.map(([, task]) => task).sort(), names.sort());
      assert.equal(new Set(done.map(([, , , pid]) => pid)).size, 2);
      assert.deepEqual(notes(/^(code|module)$/).sort(), ['code', 'code', 'module', 'module']);
    });

    test('the admin page shows the jobs', async (t) => {
      const site = await start(t, '14:02');
      assert.equal((await fetch(`${site.url}/admin`)).status, 401);
      const headers = { authorization: `Basic ${btoa('admin:secret')}` };
      const page = await (await fetch(`${site.url}/admin?page=jobs`, { headers })).text();
      for (const text of [/blog-jobs\/digest/, /Räumt auf/, /every hour/i, /every year/i])
        assert.ok(text.test(page), String(text));
      await site.stop();
    });

    test('the command line works on the same store', async () => {
      const cli = async (...args) =>
        (await run(root, [...setup.cli, ...args], environmentOf(root, '14:03'))).stdout;
      assert.match(await cli('log', 'tidy'), /succeeded/);
      assert.equal(JSON.parse(await cli('run', 'code', '--json')).status, 'succeeded');
      assert.equal(notes(/^code$/).length, 3);
    });

    test('a damaged journal is replaced once', async (t) => {
      const damaged = generation();
      fs.appendFileSync(join(root, `state/journal-${damaged}.log`), '\nnot a record\n\n');
      const site = await start(t, '14:04');
      assertSucceeded(await site.perform({ handler: 'ignore' }));
      await site.stop();
      assert.match(
        journals().sort().join(),
        new RegExp(`^damaged-${damaged}-\\w+\\.log,journal-${damaged + 1}\\.log$`),
      );
    });
  });
}

describe('a Node that is too old', () => {
  const root = join(folder, 'old');
  before(() => install.npm(root));
  const { exports, engines } = JSON.parse(fs.readFileSync(join(checkout, 'package.json'), 'utf8'));
  const entries = Object.keys(exports).filter((entry) => exports[entry].types);

  for (const major of [12, 16, 18]) {
    const node = nodeOf(`node${major}`);
    const message = `visitcron needs Node ${engines.node.slice(2)} or newer, and this is Node ${major}\\.\\d+\\.\\d+\\. [^\\n]+`;

    test(`each entry point tells Node ${major} what it needs`, async () => {
      const code = `for (const entry of process.argv.slice(1)) {
        try { require(entry); } catch (error) { console.log(error.message); }
        import(entry).catch((error) => console.log(error.message));
      }`;
      const names = entries.map((entry) => `visitcron${entry.slice(1)}`);
      const { stdout } = await run(root, [node, '-e', code, ...names]);
      assert.match(stdout, new RegExp(`^(${message}\\n){${2 * names.length}}$`));
    });

    test(`the command line tells Node ${major} that alone`, async () => {
      await assert.rejects(
        run(root, [node, 'node_modules/.bin/visitcron', 'list']),
        new RegExp(`list\\n${message}\\n\\s*$`),
      );
    });
  }
});
