import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { createCron, setDefaults } from '../../src/index.ts';
import { memoryStore, storeConformance, testSite } from '../../src/testing/index.ts';
import { cronjobsXml, hhmm, latch, notingJob, scratchSite } from '../support/site.mjs';

const logger = { error() {} };

async function start(t, options) {
  const site = await testSite(
    { timezone: 'UTC', logger, ...options },
    { start: '2026-01-05T12:30' },
  );
  t.after(() => site.close());
  return site;
}

const summary = (runs) =>
  runs.map((run) => `${hhmm(run.scheduledAt)} ${run.attempt} ${run.status}`);

/** Its first attempt goes on until `finish` is called, whatever its signal says. */
function stalling() {
  const [started, finish] = [latch(), latch()];
  const run = ({ attempt }) => {
    started.resolve();
    return attempt === 1 ? finish : undefined;
  };
  return { started, finish: finish.resolve, run };
}

test('time passes only when told to, and work happens only on a visit', async (t) => {
  const job = notingJob('hourly', '@hourly', { catchUp: 'all' });
  const site = await start(t, { jobs: [job], timer: true });
  site.advance('2h');
  assert.equal(hhmm(site.now), '14:30');
  assert.deepEqual(await site.cron.runs(), []);
  assert.deepEqual(summary(await site.visit()), ['13:00 1 succeeded', '14:00 1 succeeded']);
  assert.deepEqual(await site.visit(), []);
});

test("a time with no offset is in the site's zone", async (t) => {
  const site = await start(t, { timezone: 'Asia/Tokyo' });
  assert.equal(hhmm(site.now), '03:30');
  assert.equal(hhmm(site.setTime('2026-01-05T08:00Z').now), '08:00');
  assert.equal(site.setTime(86_400_000).now.toISOString(), '1970-01-02T00:00:00.000Z');
  assert.throws(() => site.setTime('tomorrow'), /real date and time/);
  assert.throws(() => site.advance('1 fortnight'), /not a unit/);
});

test('retries, delayed tasks and timeouts show in the visits', async (t) => {
  const flaky = ({ attempt }) => assert.equal(attempt, 2);
  const hang = ({ signal }) => new Promise((end) => signal.addEventListener('abort', end));
  const site = await start(t, { handlers: { flaky, hang }, execute: false });
  await site.cron.enqueue({ handler: 'flaky', retries: 1, retryDelay: '10m' });
  await site.cron.enqueue({ handler: 'hang', timeout: 20, runAt: new Date('2026-01-05T14:00Z') });
  const statuses = async () => (await site.visit()).map(({ status }) => status);
  assert.deepEqual(await statuses(), ['failed']);
  site.advance('15m');
  assert.deepEqual(await statuses(), ['succeeded']);
  site.advance('2h');
  assert.deepEqual(await statuses(), ['timedOut']);
});

test('a restart keeps cursors and toggles, and can bring a new version', async (t) => {
  const jobs = [notingJob('a', '@hourly'), notingJob('b', '@hourly')];
  const site = await start(t, { jobs });
  await site.cron.disable('b');
  await site.cron.schedule({ id: 'passing', schedule: '@hourly', run() {}, persist: false });
  await site.restart();
  assert.deepEqual(summary(await site.advance('3h').visit()), ['15:00 1 succeeded']);
  await site.restart({ jobs: [notingJob('a', '45 * * * *')] });
  assert.deepEqual(summary(await site.advance('1h').visit()), ['15:45 1 succeeded']);
});

test('a job in a crash is interrupted and tried again, and its late end is ignored', async (t) => {
  const { started, finish, run } = stalling();
  const site = await start(t, { jobs: [{ id: 'a', schedule: '@hourly', run }] });
  const visit = site.advance('30m').visit();
  await started;
  await site.crash();
  assert.deepEqual(await visit, []);
  finish();
  const runs = await site.visit();
  assert.deepEqual(summary(runs), ['13:00 1 interrupted', '13:00 2 succeeded']);
  assert.equal(runs[0].id, runs[1].id);
  assert.deepEqual(await site.cron.runs(), runs.toReversed());
});

test('a task in a crash is tried again, before the rest of its group', async (t) => {
  const { started, run } = stalling();
  const site = await start(t, { handlers: { run, other() {} } });
  await site.cron.enqueue({ id: 'first', handler: 'run', group: 'g' });
  await site.cron.enqueue({ id: 'second', handler: 'other', group: 'g' });
  await started;
  await site.crash();
  const runs = (await site.visit()).map(({ id, status }) => `${id} ${status}`);
  assert.deepEqual(runs, ['first interrupted', 'first succeeded', 'second succeeded']);
});

for (const call of ['restart', 'close']) {
  test(`${call}() calls off a crash that has not happened`, {
    timeout: 9000,
  }, async (t) => {
    const { started, finish, run } = stalling();
    const site = await start(t, { handlers: { work: (job) => job.step('a', () => run(job)) } });
    await site.crashAt('a').cron.enqueue({ handler: 'work' });
    await started;
    const ended = site[call]();
    finish();
    await ended;
    const [first] = await site.visit();
    assert.doesNotMatch(first.error ?? '', /process ended/);
  });
}

test('a crash between runs repeats nothing', async (t) => {
  const site = await start(t, { jobs: [notingJob('a', '@hourly')] });
  await site.advance('1h').visit();
  await site.crash();
  assert.deepEqual(await site.visit(), []);
  assert.equal((await site.cron.job('a')).lastRun.status, 'succeeded');
});

test("a site's own options touch none of its state, queue folders or log", async (t) => {
  const real = scratchSite(t);
  real.write('cronjobs.xml', cronjobsXml({ classpath: 'lib/Tidy.class.php' }));
  const document = '<job><handler>Tidy</handler></job>';
  real.write('inbox/real.xml', document);
  setDefaults({ stateDir: real.stateDir });
  t.after(() => setDefaults({}));
  const site = await start(t, {
    root: real.root,
    stateDir: 'state',
    store: { connect: () => assert.fail('the real store') },
    runLog: 'runs.log',
    queue: { sizeLimit: 5, pickupDir: 'inbox', priorityDir: 'urgent' },
    handlers: { Tidy() {} },
  });
  const { pickupDir } = site.folders;
  mkdirSync(pickupDir, { recursive: true });
  writeFileSync(join(pickupDir, 'test.xml'), document);
  const runs = await site.advance('1h').visit();
  assert.deepEqual(runs.map(({ jobId }) => jobId).sort(), ['Tidy', null]);
  await site.close();
  const left = readdirSync(real.folder, { recursive: true }).sort();
  assert.deepEqual(left, ['site', 'site/cronjobs.xml', 'site/inbox', 'site/inbox/real.xml']);
  assert.equal(existsSync(pickupDir), false);
});

test('a mistake in the options or the definitions fails the test', async () => {
  await assert.rejects(testSite({ jobs: [notingJob('a', '61 * * * *')], logger }), /61/);
  await assert.rejects(testSite({ jbos: [] }), /Unknown option "jbos"/);
  await assert.rejects(testSite(createCron()), /not the cron/);
});

test('a mistake in a call of the kit is an error, and no test that proves nothing', async (t) => {
  await assert.rejects(testSite({}, '2027-01-04'), /testSite takes .*: \{ start/);
  await assert.rejects(testSite({}, new Date()), /testSite takes/);
  await assert.rejects(testSite({}, { strat: 1 }), /no option "strat".*"start"/);
  const site = await testSite({ handlers: { work() {} } });
  t.after(() => site.close());
  assert.throws(() => site.crashAt(), /name of a step/);
  assert.throws(() => site.crashAt('send', 2), /crashAt takes/);
  assert.throws(() => site.crashAt('send', { checkpoint: 2 }), /"checkpoints"/);
  for (const checkpoints of [-1, 1.5, '2'])
    assert.throws(() => site.crashAt('send', { checkpoints }), /whole number/);
});

test('the entry also has the conformance suite and the memory store', async () => {
  const cases = [];
  storeConformance((_name, body) => cases.push(body), memoryStore);
  await cases.at(-1)();
  storeConformance(
    (_name, body) => cases.push(body),
    () => ({ connect: async () => ({ close() {} }) }),
  );
  await assert.rejects(cases.at(-1)());
});

test('close() rejects if visits never reached the step of crashAt', async (t) => {
  for (const name of ['sned', 'send']) {
    const run = ({ step }) => step('send', () => 1);
    const site = await start(t, { jobs: [{ id: 'a', schedule: '@hourly', run }] });
    await site.crashAt(name).visit();
    await site.advance('1h').visit();
    if (name === 'send') await site.close();
    else await assert.rejects(site.close(), /crashAt\("sned"\) never crashed/);
  }
});
