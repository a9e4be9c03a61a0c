import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { fileStore } from '../../src/store/file/store.ts';
import { migrate } from '../../src/store/migrate.ts';
import { memoryStore, testSite } from '../../src/testing/index.ts';
import { ENTRY } from '../support/child.mjs';
import { DAY, eventually, HOUR, hhmm, latch, scratchSite, statuses } from '../support/site.mjs';

const QUIET = { logger: { error() {}, warn() {} }, timezone: 'UTC' };

async function kit(t, options) {
  const site = await testSite({ ...QUIET, ...options }, { start: '2026-01-05T12:30' });
  t.after(() => site.close());
  return site;
}

/** Goes through rows 1 to `last`, noting each. */
const rowsUpTo =
  (last, rows) =>
  async ({ step }) => {
    await step('rows', async ({ cursor = 0, checkpoint }) => {
      for (let row = cursor + 1; row <= last; row++) {
        rows.push(row);
        await checkpoint(row);
      }
    });
  };

test('the kit crashes a run before or after a save, and runs nothing until a visit', async (t) => {
  const calls = [];
  const run = async ({ step }) => {
    for (const name of ['a', 'b', 'c']) await step(name, () => void calls.push(name));
  };
  const site = await kit(t, { jobs: [{ id: 'job', schedule: '0 * * * *', run }] });
  await site.advance('30m').crashAt('a').visit();
  await setTimeout(100);
  assert.deepEqual(calls, ['a']);
  await site.crashAt('b', { saved: true }).visit();
  await site.visit();
  assert.deepEqual(calls, ['a', 'a', 'b', 'c']);
  assert.deepEqual(await statuses(site.cron), ['interrupted', 'interrupted', 'succeeded']);
});

test('interruptions with a save between them never fail a run, or rest its job', async (t) => {
  const rows = [];
  const jobs = [{ id: 'job', schedule: '0 * * * *', run: rowsUpTo(8, rows) }];
  const site = (await kit(t, { jobs })).advance('30m');
  for (let life = 0; life < 6; life++) await site.crashAt('rows', { checkpoints: 1 }).visit();
  assert.match((await site.cron.health()).problems[0].message, /stopped 6 times.*keepAwake/);
  assert.deepEqual((await site.cron.runs())[0].steps, [{ name: 'rows', state: 'begun' }]);
  await site.visit();
  assert.deepEqual(rows, [1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7, 8]);
  assert.deepEqual(await statuses(site.cron), [...Array(6).fill('interrupted'), 'succeeded']);
  assert.deepEqual((await site.cron.health()).problems, []);
});

test('the third interruption with nothing new saved is a failure that uses a retry', async (t) => {
  const run = ({ step }) => step('stuck', ({ checkpoint }) => checkpoint('the same'));
  const jobs = [{ id: 'job', schedule: '0 13 5 1 *', run, retries: 1 }];
  const site = (await kit(t, { jobs })).advance('30m');
  for (let life = 0; life < 6; life++) await site.advance('1h').crashAt('stuck').visit();
  const round = ['interrupted', 'interrupted', 'failed'];
  assert.deepEqual(await statuses(site.cron), [...round, ...round]);
  assert.equal((await site.cron.job('job')).pendingRun, null);
});

test('retryTask goes on from what was saved, and a new task with that id starts afresh', async (t) => {
  const calls = [];
  const work = async ({ step }) => {
    await step('first', () => void calls.push('first'));
    calls.push('rest');
    throw new Error('down');
  };
  const cron = scratchSite(t).start({ handlers: { work } });
  const task = { id: 'one', handler: 'work', retries: 0 };
  for (const begin of [() => cron.enqueue(task), () => cron.retryTask('one')]) {
    await begin();
    await cron.runDue();
  }
  await cron.enqueue({ ...task, retries: 1, retryDelay: 0, wait: true });
  assert.deepEqual(calls, ['first', 'rest', 'rest', 'first', 'rest', 'rest']);
});

test('changed code goes on by name', async (t) => {
  const calls = [];
  const jobWith = (...names) => ({
    id: 'job',
    schedule: '0 13 * * *',
    async run({ step, sleep }) {
      for (const name of names) {
        if (name === 'nap') await sleep(name, '1h');
        else calls.push(await step(name, () => `${name} of ${names.length}`));
      }
    },
  });
  const site = await kit(t, { jobs: [jobWith('a', 'b', 'gone', 'nap')] });
  await site.advance('30m').visit();
  await site.restart({
    jobs: [{ ...jobWith('new', 'nap', 'b', 'a', 'z'), id: 'renamed', formerly: 'job' }],
  });
  await site.advance('1h').visit();
  assert.deepEqual(calls.slice(3), ['new of 5', 'b of 4', 'a of 4', 'z of 5']);
});

test("a suspended run frees its place, and keeps its job's slots and its group waiting", async (t) => {
  const seen = [];
  const nap = async ({ args, scheduledAt, sleep }) => {
    if (args === 'sleeper' || hhmm(scheduledAt) === '13:00') await sleep('nap', '3h');
    seen.push(args ?? hhmm(scheduledAt));
  };
  const jobs = [{ id: 'job', schedule: '0 * * * *', run: nap, catchUp: 'all' }];
  const site = await kit(t, { jobs, handlers: { nap }, concurrency: 1 });
  await site.advance('30m').visit();
  site.advance('1m');
  for (const [args, group] of [['sleeper', 'g'], ['behind', 'g'], ['free']]) {
    await site.cron.enqueue({ handler: 'nap', args, group, id: args });
  }
  await site.advance('2h').visit();
  assert.deepEqual(seen, ['free']);
  await assert.rejects(site.cron.runNow('job'), /sleeps until/);
  await assert.rejects(site.cron.retryTask('sleeper'), /sleeps until/);
  await site.advance('3h').visit();
  assert.deepEqual(
    seen.filter((line) => /^[a-z]/.test(line)),
    ['free', 'sleeper', 'behind'],
  );
  assert.deepEqual(seen.filter((line) => /^\d/.test(line)).slice(0, 3), [
    '13:00',
    '14:00',
    '15:00',
  ]);
});

test('wait: true waits through suspensions, even of a job that is disabled', async (t) => {
  const nap = async ({ sleep }) => {
    await sleep('one', 30);
    await sleep('two', new Date(Date.now() + 30));
  };
  const jobs = [{ id: 'job', schedule: '0 0 1 1 *', run: nap, enabled: false }];
  for (const guest of [false, true]) {
    const cron = scratchSite(t).start({ now: undefined, jobs, handlers: { nap }, guest });
    const runs = [await cron.runNow('job'), await cron.enqueue({ handler: 'nap', wait: true })];
    for (const { status, stepsDone } of runs)
      assert.deepEqual([status, stepsDone], ['succeeded', 2]);
  }
});

test('the timeout counts from the last save', async (t) => {
  const work = async ({ step, signal }) => {
    for (let n = 0; n < 12; n++) await step(`step ${n}`, () => setTimeout(50));
    await step('hangs', () => setTimeout(DAY, null, { signal }));
  };
  const cron = scratchSite(t).start({ handlers: { work } });
  const run = await cron.enqueue({ handler: 'work', timeout: 400, retries: 0, wait: true });
  assert.deepEqual([run.status, run.stepsDone], ['timedOut', 12]);
});

test('a budget suspends a run, which then waits for the next trigger', async (t) => {
  const site = scratchSite(t);
  const rows = [];
  const run = async ({ step }) => {
    for (let n = 0; n < 4; n++)
      await step(`row ${n}`, () => setTimeout(150).then(() => rows.push(n)));
  };
  const cron = site.start({ jobs: [{ id: 'job', schedule: '0 * * * *', run }] });
  await cron.ready();
  site.now += HOUR;
  await cron.gate.trigger('beacon', 140);
  await setTimeout(300);
  assert.deepEqual([rows, (await cron.runs())[0].suspendedBy], [[0], 'budget']);
  await cron.runDue();
  assert.deepEqual(rows, [0, 1, 2, 3]);
});

test('a former holder cannot save, and its code goes no further', async (t) => {
  const store = memoryStore();
  const [begun, frozen] = [latch(), latch()];
  const rows = [];
  const work = async (run) => {
    begun.resolve();
    await frozen;
    await rowsUpTo(3, rows)(run);
  };
  const cron = scratchSite(t).start({ store, handlers: { work } });
  const { id } = await cron.enqueue({ handler: 'work' });
  await begun;
  const other = await store.connect({ id: 'other' });
  const [{ owner, attempt }] = await other.tasks({ limit: 1 });
  await other.handOver([{ id, owner, attempt, run: null, next: null }], null);
  frozen.resolve();
  await eventually(() => !cron.gate.busy);
  assert.deepEqual([rows, await other.savedRuns()], [[1], []]);
});

test('saves go on through edits of the job, and wait out an outage', async (t) => {
  const site = scratchSite(t);
  const inner = memoryStore();
  let refusals = 0;
  const connect = async (member) => {
    const connection = await inner.connect(member);
    const save = connection.save.bind(connection);
    connection.save = (...args) =>
      refusals-- > 0 ? Promise.reject(new Error('down')) : save(...args);
    return connection;
  };
  const calls = [];
  const run = async ({ step }) => {
    await step('edited', () => other.edit('job', { retries: 1 }).then(() => calls.push('edited')));
    await step('outage', () => {
      calls.push('outage');
      refusals = 2;
    });
  };
  const options = { store: { connect }, jobs: [{ id: 'job', schedule: '0 * * * *', run }] };
  const other = site.start(options);
  assert.equal((await site.start(options).runNow('job')).status, 'succeeded');
  assert.deepEqual(calls, ['edited', 'outage']);
});

test('a middleware sees no error in a suspension, and cannot undo it', async (t) => {
  const seen = [];
  const cron = scratchSite(t).start({ handlers: { nap: ({ sleep }) => sleep('nap', '1h') } });
  cron.use(async (run, next) => {
    await next();
    seen.push(run.signal.reason.name);
  });
  await cron.enqueue({ handler: 'nap' });
  await cron.runDue();
  assert.deepEqual([seen, await statuses(cron)], [['Suspension'], ['suspended']]);
});

test('a sleep that the handler has left open does not suspend its middleware', async (t) => {
  const beside = ({ args, step, sleep }) =>
    Promise.race([sleep('limit', '1h'), step('work', () => args && assert.fail(args))]);
  const cron = scratchSite(t).start({ handlers: { beside } });
  cron.use((_, next) => next().finally(() => setTimeout(20)));
  await cron.enqueue({ handler: 'beside', id: 'passes' });
  await cron.enqueue({ handler: 'beside', id: 'fails', args: 'no' });
  await cron.runDue();
  assert.deepEqual(await statuses(cron, { id: 'passes' }), ['succeeded']);
  assert.deepEqual(await statuses(cron, { id: 'fails' }), ['failed']);
});

test("a suspension in a branch that nobody awaits yet does not end the site, as the app's own rejection does", (t) => {
  const { root, stateDir } = scratchSite(t);
  const run = (inFinally) => {
    const program = `const cron = require(${JSON.stringify(ENTRY)}).createCron({
      stateDir: ${JSON.stringify(stateDir)},
      handlers: { async work({ sleep }) {
        const [a, b] = ['a', 'b'].map(async (name) => { await sleep(name, '1h'); });
        try { await a; await b; } finally { ${inFinally} }
      } },
    });
    cron.enqueue({ handler: 'work' }).then(() => cron.runDue()).then(() => cron.close());
    process.on('exit', () => console.log(process.listenerCount('unhandledRejection')));`;
    return spawnSync(process.execPath, ['-e', program], { cwd: root, encoding: 'utf8' });
  };
  const { status, stdout } = run('');
  assert.deepEqual([status, stdout], [0, '0\n']);
  assert.match(run(`Promise.reject(new Error('its own'))`).stderr, /Error: its own/);
});

test('saved steps survive compaction and a move to another store', async (t) => {
  const site = scratchSite(t);
  const calls = [];
  const work = async ({ step, sleep, jobId }) => {
    const first = await step('first', () => calls.push(jobId) && 'kept');
    await step('rows', async ({ checkpoint }) => {
      for (let row = 0; row < 60; row++) await checkpoint(String(row).padEnd(50_000));
    });
    await sleep('nap', '1h');
    calls.push(first);
  };
  const options = { jobs: [{ id: 'job', schedule: '0 0 1 1 *', run: work }], handlers: { work } };
  const cron = site.start(options);
  await cron.runNow('job', { wait: false });
  await cron.enqueue({ handler: 'work' });
  await cron.runDue();
  await cron.close();
  const store = memoryStore();
  await migrate(fileStore(site.stateDir), store);
  await site.runAt(site.now + HOUR, site.start({ ...options, store }));
  assert.deepEqual(calls, ['job', null, 'kept', 'kept']);
});

test('a run may not save without bound', async (t) => {
  const work = async ({ step }) => {
    for (let n = 1; ; n++) await step(`part ${n}`, () => 'x'.repeat(4_000_000));
  };
  const cron = scratchSite(t).start({ store: memoryStore(), handlers: { work } });
  const { error } = await cron.enqueue({ handler: 'work', wait: true });
  assert.match(error, /^Step "part 17" cannot be saved: .* over the limit of 67108864 bytes/);
});

test('a job that sleeps through its next slots does not blame the traffic', async (t) => {
  const jobs = [{ id: 'job', schedule: '0 * * * *', run: ({ sleep }) => sleep('nap', '3h') }];
  const site = await kit(t, { jobs });
  for (let visit = 0; visit < 60; visit++) await site.advance('20m').visit();
  assert.deepEqual((await site.cron.health()).problems, []);
});

test('a sleeping task shows its progress, and so does the record of a cancelled run', async (t) => {
  const nap = ({ sleep, progress }) => progress(1, 3) ?? sleep('nap', '1h');
  const site = await kit(t, {
    jobs: [{ id: 'job', schedule: '0 * * * *', run: nap }],
    handlers: { nap },
  });
  await site.cron.enqueue({ handler: 'nap' });
  await site.advance('30m').visit();
  await site.cron.cancelRun('job');
  for (const [{ progress }] of [
    await site.cron.tasks(),
    await site.cron.runs({ status: 'cancelled' }),
  ]) {
    assert.deepEqual(progress, { done: 1, total: 3 });
  }
});
