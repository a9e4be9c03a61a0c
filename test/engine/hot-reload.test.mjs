import assert from 'node:assert/strict';
import { beforeEach, test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { memoryStore } from '../../src/tools.ts';
import { spawnSite } from '../support/child.mjs';
import { eventually, latch, scratchSite } from '../support/site.mjs';

beforeEach(() => {
  process.env.NODE_ENV = 'development';
});

/** Stands for a run of the config, by a dev server. */
const load = (site, options) => site.start({ now: undefined, ...options });
const answering = (words) => ({ which: ({ log }) => log(words) });
const ask = async (cron) => (await cron.enqueue({ handler: 'which', wait: true })).output;

for (const [name, storeOf] of [
  ['the file store', () => ({})],
  ['another store', () => ({ store: memoryStore() })],
]) {
  test(`after a reload only the newest code runs, whichever cron is called, on ${name}`, async (t) => {
    const site = scratchSite(t);
    const store = storeOf();
    const ran = [];
    const version = (id) => ({
      ...store,
      timer: true,
      handlers: answering(id),
      jobs: [{ id, schedule: { every: '1s' }, run: () => ran.push(id) }],
    });
    const crons = [];
    for (const id of ['first', 'second', 'third']) {
      crons.push(load(site, version(id)));
      await eventually(() => ran.includes(id));
    }
    ran.length = 0;
    await eventually(() => ran.length >= 2);
    assert.deepEqual(new Set(ran), new Set(['third']));
    await crons[0].close();
    for (const cron of crons) assert.equal(await ask(cron), 'third');
  });
}

test('a run goes on with the new code from its next save', async (t) => {
  const site = scratchSite(t);
  const [begun, reloaded] = [latch(), latch()];
  const version = (id) => ({
    timer: true,
    handlers: {
      async long({ step, log }) {
        await step('one', async () => {
          begun.resolve();
          await reloaded;
        });
        await step('two', () => log(id));
      },
    },
  });
  await load(site, version('old')).enqueue({ handler: 'long' });
  await begun;
  const cron = load(site, version('new'));
  await cron.ready();
  reloaded.resolve();
  const [run] = await eventually(async () => {
    const runs = await cron.runs({ status: 'succeeded' });
    return runs.length > 0 && runs;
  });
  assert.deepEqual([run.output, run.attempt], ['new', 2]);
});

test('crons that are made together, or on other stores, leave each other alone', async (t) => {
  const site = scratchSite(t);
  const together = ['a', 'b'].map((id) => load(site, { handlers: { [id]: () => {} } }));
  for (const cron of together) await cron.ready();
  const handlersOf = async (cron) => (await cron.status()).handlers;
  assert.deepEqual(await Promise.all(together.map(handlersOf)), [['a'], ['b']]);

  const tenants = [];
  for (const id of ['x', 'y']) {
    tenants.push(load(site, { store: memoryStore(), handlers: answering(id) }));
    await tenants.at(-1).ready();
  }
  assert.deepEqual(await Promise.all(tenants.map(ask)), ['x', 'y']);
});

test('outside development, a second cron on a store is a second member', async (t) => {
  process.env.NODE_ENV = 'production';
  const site = scratchSite(t);
  const first = load(site, { handlers: { a() {}, both() {} } });
  await first.ready();
  await load(site, { handlers: { both() {} } }).ready();
  assert.deepEqual((await first.status()).handlers, ['a', 'both']);
});

test('while a framework builds the site, neither a visit nor the timer opens the store', async (t) => {
  process.env.NODE_ENV = 'production';
  process.env.NEXT_PHASE = 'phase-production-build';
  t.after(() => delete process.env.NEXT_PHASE);
  const connect = t.mock.fn();
  const cron = load(scratchSite(t), { timer: true, store: { connect } });
  await cron.gate.trigger('visit');
  await setTimeout(100);
  assert.equal(connect.mock.callCount(), 0);
});

test('what a config schedules or enqueues during a build is kept, and starts nothing', async (t) => {
  process.env.NODE_ENV = 'production';
  process.env.NEXT_PHASE = 'phase-production-build';
  t.after(() => delete process.env.NEXT_PHASE);
  const site = scratchSite(t);
  const work = t.mock.fn();
  const building = load(site, { handlers: { work } });
  await building.schedule({ handler: 'work' });
  await building.enqueue({ handler: 'work' });
  await setTimeout(100);
  await building.close();
  assert.equal(work.mock.callCount(), 0);

  delete process.env.NEXT_PHASE;
  await load(site, { handlers: { work } }).runDue();
  assert.equal(work.mock.callCount(), 2);
});

test('the code of a replaced cron does not stay in memory', async (t) => {
  const child = spawnSite(t, scratchSite(t), async ({ start, say, require }) => {
    require('node:v8').setFlagsFromString('--expose-gc');
    const collect = require('node:vm').runInNewContext('gc');
    const versions = [];
    const reload = async () => {
      const handlers = { which() {} };
      versions.push(new WeakRef(handlers));
      await start({ now: undefined, handlers }).ready();
    };
    for (let count = 0; count < 20; count++) await reload();
    const kept = () => versions.filter((version) => version.deref()).length;
    const pause = require('node:timers/promises').setTimeout;
    for (let tries = 0; tries < 50 && kept() > 2; tries++) await pause(50).then(() => collect());
    say(kept());
  });
  await child.ended;
  assert.ok(Number(child.lines[0]) <= 2, `${child.lines} of 20 versions are kept`);
});
