// Two things that are each ordinary, and meet at a bad moment.
import assert from 'node:assert/strict';
import { AsyncLocalStorage } from 'node:async_hooks';
import { once } from 'node:events';
import { test } from 'node:test';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { memoryStore } from '../../src/tools.ts';
import { steered } from '../model/steered-store.mjs';
import { settled } from '../model/watchdog.mjs';
import { at, eventually, latch, notingJob, scratchSite, statuses } from '../support/site.mjs';

const PATIENCE_MS = 10_000;
const fail = () => Promise.reject(new Error('blip'));
const times = (count, make) => Promise.all(Array.from({ length: count }, make));

/** A store in which a process that has since died was running these tasks. */
async function withDeadClaims(site, tasks) {
  const store = memoryStore();
  const producer = site.start({ store, execute: false });
  for (const task of tasks) await producer.enqueue(task);
  const other = await store.connect({ id: 'elsewhere' });
  const kinds = tasks.map(({ handler }) => `handler:${handler}`);
  await other.handOver([], { limit: tasks.length, kinds, now: site.now });
  return { store, other, producer };
}

test('a claim that is confirmed during a slow rescue is not taken for a stray', async (t) => {
  const site = scratchSite(t);
  const { store: shared } = await withDeadClaims(site, [{ handler: 'foreign' }]);
  const store = steered(shared);
  const [asking, answer, started, finish] = [latch(), latch(), latch(), latch()];
  const attempts = [];
  const handlers = {
    long: () => finish,
    slow: ({ attempt }) => attempts.push(attempt) && (started.resolve() ?? finish),
  };
  const cron = site.start({ store, handlers });
  await Promise.all([
    once(cron, 'running'),
    cron.enqueue({ id: 'long', handler: 'long', group: 'g' }),
  ]);
  let listing;
  const confirmLate = async (call) => {
    const handed = await call();
    store.next('members', (read) => asking.resolve() ?? answer.then(read));
    listing = cron.jobs();
    await asking;
    return handed;
  };
  await setImmediate();
  store.next('handOver', confirmLate);
  await cron.enqueue({ handler: 'slow' });
  await started;
  await setImmediate();
  await cron.cancelTask('long');
  answer.resolve();
  await listing;
  assert.equal((await cron.tasks()).at(-1).state, 'running');
  finish.resolve();
  await cron.runDue();
  assert.deepEqual(attempts, [1]);
});

test('a job goes on after our late end and the rescue of its taker share a round', async (t) => {
  const site = scratchSite(t);
  const shared = memoryStore();
  const store = steered(shared);
  const attempts = [];
  const [bothRun, endOther] = [latch(), latch()];
  const run = ({ attempt, signal }) => attempts.push(attempt) === 1 && once(signal, 'abort');
  const jobs = [
    { id: 'job', schedule: '@hourly', runOnInstall: true, run },
    {
      id: 'other',
      schedule: '@yearly',
      runOnInstall: true,
      run: () => bothRun.resolve() ?? endOther,
    },
  ];
  const cron = site.start({ store, jobs });
  void cron.runDue();
  await bothRun;
  const tool = await shared.connect({ id: 'tool' });
  const { version, progress } = (await tool.poll()).jobs.find(({ id }) => id === 'job');
  const taken = { ...progress, owner: 'dead', run: { ...progress.run, attempt: 2 } };
  await tool.updateJobs([{ id: 'job', version, progress: taken }], false);
  const writing = latch();
  store.next('updateJobs', (call) => writing.resolve() ?? sleep(50).then(call));
  endOther.resolve();
  await writing;
  await cron.jobs();
  await cron.runDue();
  await site.runAt('13:00', cron);
  assert.deepEqual(attempts, [1, 3, 1]);
});

test("a canceller's context does not reach the tasks after one that ignores its signal", async (t) => {
  const storage = new AsyncLocalStorage();
  const seen = [];
  const stuck = latch();
  const handlers = { stuck: () => stuck, next: () => void seen.push(storage.getStore()) };
  const cron = scratchSite(t).start({ concurrency: 1, handlers });
  await Promise.all([once(cron, 'running'), cron.enqueue({ id: 'a', handler: 'stuck' })]);
  await times(3, () => cron.enqueue({ handler: 'next' }));
  await setImmediate();
  await storage.run('a visitor', () => cron.cancelTask('a'));
  await eventually(() => seen.length === 3);
  stuck.resolve();
  assert.deepEqual(seen, [undefined, undefined, undefined]);
});

test('interrupted tasks start one by one, whoever has put them back', async (t) => {
  const site = scratchSite(t);
  const { store, other } = await withDeadClaims(site, Array(3).fill({ handler: 'risky' }));
  await other.close();
  let [running, most] = [0, 0];
  const attempts = [];
  const risky = async ({ attempt }) => {
    attempts.push(attempt);
    most = Math.max(most, ++running);
    await sleep(5);
    running--;
  };
  const handlers = { risky, plain() {} };
  const rescuer = site.start({ store, handlers, execute: false });
  await rescuer.jobs();
  await rescuer.enqueue({ handler: 'plain', priority: 'high' });
  await site.start({ store, handlers }).runDue();
  assert.deepEqual({ most, attempts }, { most: 1, attempts: [2, 2, 2] });
});

test('an id that is enqueued while its cancelled code runs on is run afterwards', async (t) => {
  const stuck = latch();
  const seen = [];
  const note = ({ args }) => seen.push(args) === 1 && stuck;
  const cron = scratchSite(t).start({ handlers: { note } });
  await Promise.all([once(cron, 'running'), cron.enqueue({ id: 'a', handler: 'note', args: 1 })]);
  await Promise.all([once(cron, 'cancelled'), cron.cancelTask('a')]);
  const added = once(cron, 'enqueued');
  const again = cron.enqueue({ id: 'a', handler: 'note', args: 2, wait: true });
  await added;
  await cron.runDue();
  assert.deepEqual(seen, [1]);
  stuck.resolve();
  assert.deepEqual([(await again).status, seen], ['succeeded', [1, 2]]);
});

test('a function that is scheduled while the last one ends is the one that runs', async (t) => {
  const site = scratchSite(t);
  const store = steered();
  const cron = site.start({ store });
  const calls = [];
  const end = latch();
  const first = { id: 'a', persist: false, run: () => calls.push('old') && end };
  await Promise.all([once(cron, 'running'), cron.schedule(first)]);
  site.now++;
  store.next('updateJobs', (call) => end.resolve() ?? sleep(5).then(call));
  await cron.schedule({ ...first, run: () => calls.push('new') });
  await cron.runDue();
  assert.deepEqual(calls, ['old', 'new']);
});

test('a spent budget does not hold back a task that a handler waits for', async (t) => {
  const run = () => sleep(30).then(() => cron.enqueue({ handler: 'child', wait: true }));
  const jobs = [{ id: 'job', schedule: '@daily', runOnInstall: true, run }];
  const cron = scratchSite(t).start({ jobs, handlers: { child() {} } });
  await cron.ready();
  await settled(cron.gate.trigger('beacon', 20), 'the trigger', PATIENCE_MS);
  await cron.runDue();
  assert.deepEqual(await statuses(cron), ['succeeded', 'succeeded']);
});

test("a trigger's budget does not cut runDue() short", async (t) => {
  const site = scratchSite(t);
  const producer = site.start({ execute: false });
  await times(5, () => producer.enqueue({ handler: 'slow' }));
  const cron = site.start({ concurrency: 1, handlers: { slow: () => sleep(10) } });
  cron.once('running', () => cron.gate.trigger('beacon', 1));
  await cron.runDue();
  assert.deepEqual(await cron.tasks(), []);
});

test('a queue goes on by itself after one failed write', async (t) => {
  const store = steered();
  let done = 0;
  const work = () => void (++done === 3 && store.next('handOver', fail));
  const cron = scratchSite(t).start({ store, concurrency: 1, handlers: { work } });
  await times(10, () => cron.enqueue({ handler: 'work' }));
  await eventually(() => done === 10);
});

test('an enqueue beside a slow first read starts nothing while the site is paused', async (t) => {
  const site = scratchSite(t);
  const shared = memoryStore();
  await site.start({ store: shared }).pause();
  const store = steered(shared);
  store.next('poll', (call) => sleep(30).then(call));
  const cron = site.start({ store, handlers: { work: () => assert.fail() } });
  await Promise.all([cron.status(), cron.enqueue({ handler: 'work' })]);
  await cron.runDue();
  assert.deepEqual(await cron.runs(), []);
});

test('close() lets the calls that are under way finish, and logs nothing', async (t) => {
  const site = scratchSite(t);
  const cron = site.start({ handlers: { work() {} } });
  await cron.ready();
  const calls = [cron.schedule({ id: 'a', handler: 'work', schedule: '@daily' }), cron.pause()];
  await Promise.all([...calls, cron.close()]);
  const { jobs, paused } = await site.start().status();
  assert.deepEqual([jobs, paused, site.logged], [1, true, []]);
});

test('a slot that comes due during a manual run is run by the same runDue()', async (t) => {
  const site = scratchSite(t);
  const end = latch();
  const job = notingJob('a', '@hourly');
  const cron = site.start({ jobs: [{ ...job, run: (run) => job.run(run) ?? end }] });
  await Promise.all([once(cron, 'running'), cron.runNow('a', { wait: false })]);
  const due = site.runAt('13:00', cron);
  await cron.jobs();
  end.resolve();
  await due;
  assert.deepEqual(job.run.slots, ['12:30', '13:00']);
});

test('runNow outlasts a failed read', async (t) => {
  const store = steered();
  const run = () => store.next('poll', fail) ?? sleep(60);
  const cron = scratchSite(t).start({ store, jobs: [{ id: 'a', schedule: '@daily', run }] });
  assert.equal((await cron.runNow('a')).status, 'succeeded');
});

test("a wait that leads through runNow back to the task's group is refused", async (t) => {
  const run = () => cron.enqueue({ handler: 'outer', group: 'g', wait: true });
  const handlers = { outer: () => cron.runNow('job') };
  const cron = scratchSite(t).start({ jobs: [{ id: 'job', schedule: '@daily', run }], handlers });
  await cron.enqueue({ handler: 'outer', group: 'g', wait: true });
  assert.match((await cron.job('job')).lastRun.error, /cannot wait for another of that group/);
});

test('the triggers that come while work goes on share one promise', async (t) => {
  const end = latch();
  const cron = scratchSite(t).start({ handlers: { slow: () => end } });
  await Promise.all([once(cron, 'running'), cron.enqueue({ handler: 'slow' })]);
  const first = cron.gate.trigger('visit');
  await cron.jobs();
  assert.equal(cron.gate.trigger('timer'), first);
  end.resolve();
});

test('a clock that stands just before a slot does not keep the timer busy', async (t) => {
  const site = scratchSite(t);
  site.now = at('13:00') - 1;
  const cron = site.start({ jobs: [notingJob('a', '@hourly')], timer: true });
  await cron.ready();
  const trigger = t.mock.method(cron.gate, 'trigger');
  await sleep(300);
  assert.ok(trigger.mock.callCount() < 20, `${trigger.mock.callCount()} triggers`);
});
