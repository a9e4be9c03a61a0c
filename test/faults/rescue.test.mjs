import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { livesHere, newMemberId } from '../../src/store/member.ts';
import { spawnSite } from '../support/child.mjs';
import { HOUR, MINUTE, scratchSite, statuses } from '../support/site.mjs';

const JOB = { id: 'a', schedule: '@hourly', runOnInstall: true };
const onLinux = { skip: process.platform !== 'linux' };

/** Starts the job and a task, and blocks its event loop until it is told to go on. */
function hold({ start, say, data, fs, require }) {
  if (data.host) require('node:os').hostname = () => data.host;
  let started = 0;
  const run = async ({ signal }) => {
    if (++started === 2) {
      say('running');
      fs.readSync(0, Buffer.alloc(1));
    }
    await new Promise((end) => signal.addEventListener('abort', end));
    say('aborted');
  };
  const cron = start({ jobs: [{ ...data.job, run }], handlers: { run }, logger: { error() {} } });
  return cron.enqueue({ id: 't', handler: 'run' }).then(() => cron.runDue());
}

function rescuer(site, job = JOB) {
  const seen = [];
  const run = ({ id, attempt }) => void seen.push(`${id} ${attempt}`);
  return { seen, cron: site.start({ jobs: [{ ...job, run }], handlers: { run } }) };
}

function endLeases(site) {
  const folder = join(site.stateDir, 'members');
  const past = new Date(Date.now() - MINUTE);
  for (const name of readdirSync(folder)) utimesSync(join(folder, name), past, past);
}

test(
  'a blocked process keeps its runs past its lease, and loses them when it dies',
  onLinux,
  async (t) => {
    const site = scratchSite(t);
    const child = spawnSite(t, site, hold, { job: JOB });
    await child.said('running');
    endLeases(site);
    const { seen, cron } = rescuer(site);
    await cron.runDue();
    assert.deepEqual(seen, []);
    await child.kill();
    await cron.runDue();
    assert.deepEqual(seen.sort(), [`a@${site.now} 2`, 't 2']);
    assert.deepEqual(await statuses(cron, { jobId: 'a' }), ['interrupted', 'succeeded']);
    assert.deepEqual(await statuses(cron, { id: 't' }), ['interrupted', 'succeeded']);
  },
);

test('a frozen holder on another host is replaced, aborted when it wakes, and ignored', async (t) => {
  const site = scratchSite(t);
  const child = spawnSite(t, site, hold, { job: JOB, host: 'elsewhere' });
  await child.said('running');
  const { seen, cron } = rescuer(site);
  await cron.runDue();
  assert.deepEqual(seen, []);
  endLeases(site);
  await cron.runDue();
  assert.equal(seen.length, 2);
  const history = await cron.runs();
  child.tell();
  assert.equal((await child.ended).code, 0);
  assert.deepEqual(child.lines, ['running', 'aborted', 'aborted']);
  assert.deepEqual(await cron.runs(), history);
});

test('a reused pid is not taken for the process that had it', onLinux, () => {
  const [host, pid, birth, random] = newMemberId().split('.');
  assert.equal(livesHere([host, pid, birth, random].join('.')), true);
  assert.equal(livesHere([host, pid, birth - 1, random].join('.')), false);
});

test('with retryInterrupted off, the run is recorded and not tried again', async (t) => {
  const site = scratchSite(t);
  const job = { ...JOB, retryInterrupted: false };
  const child = spawnSite(t, site, hold, { job });
  await child.said('running');
  await child.kill();
  const { seen, cron } = rescuer(site, job);
  await cron.runDue();
  assert.deepEqual([seen, await statuses(cron, { jobId: 'a' })], [['t 2'], ['interrupted']]);
});

test('a job that keeps ending its process fails, is reported, and waits longer each time', async (t) => {
  const site = scratchSite(t);
  const job = { ...JOB, schedule: '* * * * * *', retries: 5 };
  const crash = ({ start, data }) =>
    start({ jobs: [{ ...data, run: () => process.exit(9) }], logger: { error() {} } }).runDue();
  const visit = async () => (await spawnSite(t, site, crash, job).ended).code;
  assert.deepEqual([await visit(), await visit(), await visit(), await visit()], [9, 9, 9, 0]);

  const watcher = site.start({ jobs: [{ ...job, run() {} }] });
  assert.deepEqual(await statuses(watcher), ['interrupted', 'interrupted', 'failed']);
  const { ok, problems } = await watcher.health();
  assert.deepEqual([ok, problems[0].kind], [false, 'crashed']);
  const wait = async () => (await watcher.job('a')).nextRunAt - site.now;
  assert.equal(await wait(), MINUTE);
  site.now += MINUTE;
  assert.equal(await visit(), 9);
  assert.equal(await wait(), 2 * MINUTE);

  const succeeded = once(watcher, 'succeeded');
  await site.runAt(site.now + HOUR, watcher);
  await succeeded;
  assert.deepEqual(await watcher.health(), { ok: true, problems: [] });
});

for (const kind of ['task', 'job']) {
  test(`a ${kind} that keeps ending its process does not make those claimed with it fail`, async (t) => {
    const site = scratchSite(t);
    const ids = ['before', 'poison', 'after', 'last'];
    const jobs = kind === 'job' ? ids.map((id) => ({ ...JOB, id, handler: 'work' })) : [];
    const producer = site.start({ execute: false, jobs, handlers: { work() {} } });
    for (const id of kind === 'task' ? ids : []) await producer.enqueue({ id, handler: 'work' });
    const crash = ({ start, data }) => {
      const work = async ({ id }) => {
        if (id.startsWith('poison')) process.exit(9);
        await new Promise(setImmediate);
      };
      return start({ jobs: data, handlers: { work }, logger: { error() {} } }).runDue();
    };
    for (const code of [9, 9, 9, 0])
      assert.equal((await spawnSite(t, site, crash, jobs).ended).code, code);
    const ended = async (status) =>
      (await producer.runs({ status })).map((run) => run.jobId ?? run.id).sort();
    assert.deepEqual(
      [await ended('failed'), await ended('succeeded')],
      [['poison'], ['after', 'before', 'last']],
    );
  });
}
