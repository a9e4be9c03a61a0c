import assert from 'node:assert/strict';
import { once } from 'node:events';
import { join } from 'node:path';
import { test } from 'node:test';
import { memoryStore } from '../../src/tools.ts';
import { HOUR, latch, MINUTE, notingJob, scratchSite } from '../support/site.mjs';

const kinds = async (cron) => {
  const { ok, problems } = await cron.health();
  return [ok, ...problems.map(({ kind }) => kind)];
};

test('a job is overdue after ten minutes, unless all is paused', async (t) => {
  const site = scratchSite(t, '12:59');
  const cron = site.start({ jobs: [notingJob('a', '@hourly')] });
  await cron.ready();
  site.now += 11 * MINUTE;
  assert.deepEqual(await kinds(cron), [true]);
  site.now += MINUTE;
  assert.match((await cron.health()).problems[0].message, /"a" is overdue by 11/);
  await cron.pause();
  assert.deepEqual(await kinds(cron), [true, 'paused']);
});

test('a job is failing until it next succeeds', async (t) => {
  let broken = true;
  const run = () => assert.ok(!broken, 'no database');
  const cron = scratchSite(t).start({ jobs: [{ id: 'a', schedule: '@daily', run }] });
  await cron.runNow('a');
  assert.deepEqual(await kinds(cron), [false, 'failing']);
  broken = false;
  await cron.runNow('a');
  assert.deepEqual(await kinds(cron), [true]);
});

test('a job that is held by code which ignored its timeout says so', async (t) => {
  const run = () => new Promise(() => {});
  const cron = scratchSite(t).start({ jobs: [{ id: 'a', schedule: '@daily', timeout: 1, run }] });
  await cron.runNow('a');
  assert.match((await cron.health()).problems[0].message, /still running.*isolate/);
});

test('thin traffic is named for the schedule that suffers, with what to do', async (t) => {
  const site = scratchSite(t);
  const cron = site.start({
    jobs: [notingJob('often', '*/5 * * * *'), notingJob('rare', '0 */6 * * *')],
  });
  await cron.ready();
  for (let visit = 0; visit < 24; visit++) await site.runAt(site.now + HOUR, cron);
  const { ok, problems } = await cron.health();
  assert.deepEqual([ok, problems.length], [true, 1]);
  assert.match(
    problems[0].message,
    /"often" is due every 5 minutes, median 55 minutes late.*beacon/,
  );
});

test('a state folder in a document root is reported', async (t) => {
  const site = scratchSite(t);
  const cron = site.start({
    stateDir: join(site.folder, 'public_html/state'),
    handlers: { mail() {} },
  });
  assert.deepEqual(await kinds(cron), [true, 'exposed']);
});

test('a store that cannot be opened is a problem, and no rejection of a trigger', async (t) => {
  const site = scratchSite(t);
  const stateDir = site.write('a-file', '');
  const cron = site.start({ stateDir });
  await cron.runDue();
  await cron.runDue();
  assert.deepEqual(await kinds(cron), [false, 'store']);
  await assert.rejects(cron.enqueue({ handler: 'mail' }), (error) =>
    error.message.includes(stateDir),
  );
  assert.deepEqual(
    site.logged.map((line) => line.includes(stateDir)),
    [true],
  );
});

const messages = async (cron) => (await cron.health()).problems.map((p) => p.message).join('\n');

test('a job stays failing when its retry is cancelled, and when its later slots are skipped', async (t) => {
  const site = scratchSite(t);
  const run = () => assert.fail('no database');
  const cron = site.start({
    jobs: [{ id: 'a', schedule: '@hourly', catchUp: 'skip', retries: 3, run }],
  });
  await cron.ready();
  await site.runAt('13:00', cron);
  await cron.cancelRun('a');
  await site.runAt('14:30', cron);
  assert.match(await messages(cron), /"a" has not succeeded since this: no database/);
  await cron.dismissFailed('a');
  assert.deepEqual(await kinds(cron), [true]);
});

test('a run that was interrupted for good is reported', async (t) => {
  const site = scratchSite(t);
  const run = ({ signal }) => once(signal, 'abort');
  const jobs = [{ id: 'a', schedule: '@daily', retryInterrupted: false, run }];
  const cron = site.start({ jobs });
  await Promise.all([once(cron, 'running'), cron.runNow('a', { wait: false })]);
  await cron.close({ timeout: 0 });
  assert.match(await messages(site.start({ jobs })), /"a" has not succeeded.*shutting down/);
});

test('a job is reported if the retry of a run that was interrupted before a rename is cancelled', async (t) => {
  const site = scratchSite(t);
  const job = { id: 'a', schedule: '@daily', run: ({ signal }) => once(signal, 'abort') };
  const cron = site.start({ jobs: [job] });
  await Promise.all([once(cron, 'running'), cron.runNow('a', { wait: false })]);
  await cron.close({ timeout: 0 });
  const renamed = site.start({ jobs: [{ ...job, id: 'b', formerly: 'a' }], execute: false });
  await renamed.cancelRun('b');
  assert.match(await messages(renamed), /"b" has not succeeded.*retry was cancelled/);
});

test('the rollback of a rename does not bring back a failure that was put right', async (t) => {
  const site = scratchSite(t);
  const failing = { id: 'a', schedule: '@hourly', run: () => assert.fail('no database') };
  for (const job of [failing, notingJob('b', '@hourly', { formerly: 'a' })]) {
    const cron = site.start({ jobs: [job] });
    await cron.ready();
    await site.runAt(site.now + HOUR, cron);
    await cron.close();
  }
  assert.equal(await messages(site.start({ jobs: [failing] })), '');
});

test('a job that is skipped three times in a row is reported until it runs', async (t) => {
  const site = scratchSite(t);
  const cron = site.start({ jobs: [notingJob('a', '0 3 * * *', { catchUp: 'skip' })] });
  await cron.ready();
  for (const expected of [true, true, false]) {
    await site.runAt(site.now + 24 * HOUR, cron);
    assert.equal((await cron.health()).ok, expected);
  }
  assert.match(await messages(cron), /"a" was skipped 3 times in a row.*beacon/);
  await site.runAt(site.now + 14.5 * HOUR, cron);
  assert.deepEqual(await kinds(cron), [true]);
});

test('the end of a pause makes nothing overdue, and its catch-up is no thin traffic', async (t) => {
  const site = scratchSite(t);
  const jobs = [notingJob('a', '*/5 * * * *', { catchUp: 'all' })];
  const cron = site.start({ jobs, handlers: { mail() {} }, execute: false });
  await cron.pause();
  await cron.enqueue({ handler: 'mail' });
  site.now += 5 * HOUR;
  await cron.resume();
  assert.deepEqual(await kinds(cron), [true]);
  site.now += 11 * MINUTE;
  assert.deepEqual(await kinds(cron), [false, 'overdue', 'overdue']);
  assert.match(await messages(cron), /overdue by 11 minutes.*visitcron work/);
  await site.start({ jobs, handlers: { mail() {} } }).runDue();
  assert.deepEqual(await kinds(cron), [true]);
});

test('work that waits behind long runs is blamed on those, and not on traffic', async (t) => {
  const site = scratchSite(t);
  const end = latch();
  const quick = notingJob('quick', '*/5 * * * *', { catchUp: 'all' });
  const jobs = [{ id: 'import', schedule: '@yearly', run: () => end }, quick];
  const cron = site.start({ jobs, concurrency: 1 });
  await Promise.all([once(cron, 'running'), cron.runNow('import', { wait: false })]);
  site.now += 50 * MINUTE;
  assert.match(
    await messages(cron),
    /^Job "quick" is overdue.*busy with job "import".*Raise concurrency[^\n]*$/,
  );
  end.resolve();
  await cron.runDue();
  assert.deepEqual([quick.run.slots.length, await kinds(cron)], [10, [true]]);
});

test('tasks are overdue only once they are due, and not for waiting in their group', async (t) => {
  const site = scratchSite(t);
  const cron = site.start({ handlers: { mail() {} } });
  await cron.enqueue({ handler: 'mail', group: 'g', runAt: new Date(site.now + 5 * HOUR) });
  await cron.enqueue({ handler: 'mail', group: 'g' });
  await cron.runDue();
  site.now += 5 * HOUR;
  assert.deepEqual(await kinds(cron), [true]);
  site.now += 11 * MINUTE;
  assert.match(
    await messages(cron),
    /Tasks are overdue: the oldest has been due for 11 minutes.*beacon/,
  );
});

test('an old task that has just been retried is not overdue', async (t) => {
  const site = scratchSite(t);
  const handlers = { mail: () => assert.fail() };
  const { id } = await site.start({ handlers }).enqueue({ handler: 'mail', wait: true });
  site.now += 5 * HOUR;
  const cron = site.start({ handlers, execute: false });
  await cron.retryTask(id);
  assert.deepEqual(await kinds(cron), [true]);
});

test('a task that no handler takes becomes an error', async (t) => {
  const site = scratchSite(t);
  const cron = site.start({ handlers: { mail() {} } });
  await cron.enqueue({ handler: 'mial' });
  assert.deepEqual(await kinds(cron), [true, 'handler']);
  await site.runAt(site.now + HOUR, cron);
  assert.deepEqual(await kinds(cron), [false, 'handler']);
});

for (const [name, arrivals, ok] of [
  ['keeps growing is reported', 3, false],
  ['is long but shrinking is not', 0, true],
]) {
  test(`a queue that ${name}`, async (t) => {
    const site = scratchSite(t);
    let end;
    const mail = () => (end = latch());
    const cron = site.start({ handlers: { mail }, concurrency: 1 });
    const add = (count) =>
      Promise.all(
        Array.from({ length: count }, () => cron.enqueue({ handler: 'mail', timeout: '1d' })),
      );
    await Promise.all([once(cron, 'running'), add(20)]);
    for (let step = 0; step < 4; step++) {
      site.now += 10 * MINUTE;
      await add(arrivals);
      await Promise.all([once(cron, 'running'), end.resolve()]);
      await cron.status();
    }
    assert.deepEqual(await kinds(cron), ok ? [true] : [false, 'queue']);
    await cron.pause();
    end.resolve();
  });
}

test('a store that answers but cannot claim is reported, by a process that has not tried too', async (t) => {
  const site = scratchSite(t);
  const shared = memoryStore();
  let isBroken = true;
  const connect = async (member) => {
    const connection = await shared.connect(member);
    const handOver = connection.handOver.bind(connection);
    const refuse = (...args) =>
      isBroken ? Promise.reject(new Error('syntax error near SKIP')) : handOver(...args);
    return Object.assign(connection, { remote: true, handOver: refuse });
  };
  const options = { store: { connect }, handlers: { mail() {} } };
  const cron = site.start(options);
  await cron.enqueue({ handler: 'mail' });
  await cron.runDue();
  site.now += HOUR;
  for (const asked of [cron, site.start({ ...options, guest: true })]) {
    assert.match(await messages(asked), /^The store cannot be used: syntax error near SKIP[^\n]*$/);
  }
  isBroken = false;
  await cron.runDue();
  assert.deepEqual(await kinds(cron), [true]);
});
