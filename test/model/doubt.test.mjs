// A process that cannot tell what became of a write, or whose news of the store comes late.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { LEASE_MS } from '../../src/store/contract.ts';
import { memoryStore } from '../../src/tools.ts';
import { at, hhmm, latch, notingJob, scratchSite, statuses } from '../support/site.mjs';
import { loseReply, steered } from './steered-store.mjs';

const isClaim = ([{ progress }]) => progress?.run?.startedAt > 0;

test('a claim whose reply was lost costs no attempt', async (t) => {
  const site = scratchSite(t);
  const store = steered();
  const job = notingJob('job', '@hourly', { retryInterrupted: false });
  const cron = site.start({ store, jobs: [job] });
  await cron.ready();
  store.next('updateJobs', loseReply, isClaim);
  await site.runAt('13:00', cron);
  assert.deepEqual(job.run.slots, []);
  await cron.runDue();
  assert.deepEqual(job.run.slots, ['13:00']);
  assert.deepEqual(await statuses(cron), ['succeeded']);
});

test('a backlog goes on after a lost reply to an end that also claimed', async (t) => {
  const site = scratchSite(t);
  const store = steered();
  const job = notingJob('job', '@hourly', { catchUp: 'all' });
  const cron = site.start({ store, jobs: [job] });
  await cron.ready();
  store.next('updateJobs', loseReply, (updates) => updates[0].runs?.length > 0 && isClaim(updates));
  // A slice can end between any two slots, so there are enough for one to go straight on.
  await site.runAt('23:00', cron);
  assert.ok(job.run.slots.length < 11);
  await cron.runDue();
  assert.deepEqual(await statuses(cron), Array(11).fill('succeeded'));
  assert.equal(job.run.slots.length, 11);
});

test('a process that lost the race for a slot rescues it when the winner dies', async (t) => {
  const site = scratchSite(t);
  const shared = memoryStore();
  const store = steered(shared);
  const job = notingJob('job', '@hourly');
  const cron = site.start({ store, jobs: [job] });
  await cron.ready();
  const winner = await shared.connect({ id: 'elsewhere' });
  const overtake = async (call) => {
    const [{ version }] = (await winner.poll()).jobs;
    const slot = at('13:00');
    const tally = { attempt: 1, failures: 0, interruptions: 0, startedAt: slot };
    const run = { id: `job@${slot}`, scheduledAt: slot, dueAt: slot, trigger: 'api', ...tally };
    const progress = { cursor: slot, owner: 'elsewhere', run };
    await winner.updateJobs([{ id: 'job', version, progress }], false);
    return call();
  };
  store.next('updateJobs', overtake, isClaim);
  await site.runAt('13:00', cron);
  assert.deepEqual(job.run.slots, []);
  await winner.close();
  await cron.runDue();
  assert.deepEqual(await statuses(cron), ['interrupted', 'succeeded']);
});

test('a removal that arrives with a slow poll is not lost', async (t) => {
  const site = scratchSite(t);
  const shared = memoryStore();
  const store = steered(shared);
  const seen = [];
  const handlers = { note: ({ scheduledAt }) => void seen.push(hhmm(scheduledAt)) };
  const [slow, other] = [site.start({ store, handlers }), site.start({ store: shared, handlers })];
  await slow.schedule({ id: 'job', schedule: '@hourly', handler: 'note' });
  await slow.runDue();
  const [written, polling, removed] = [latch(), latch(), latch()];
  store.next('updateJobs', async (call) => {
    const versions = await call();
    written.resolve();
    await polling;
    return versions;
  });
  const editing = slow.edit('job', { retries: 1 });
  await written;
  store.next('poll', async (call) => {
    polling.resolve();
    await removed;
    return call();
  });
  const looking = slow.jobs();
  await editing;
  await other.remove('job');
  removed.resolve();
  await looking;

  let writes = 0;
  const spin = () => Promise.reject(new Error('It tries the same write for ever'));
  store.next('updateJobs', spin, () => ++writes > 10);
  await site.runAt('13:00', slow);
  assert.deepEqual([seen, await slow.jobs(), site.logged], [[], [], []]);
});

for (const what of ['slot', 'task']) {
  test(`a process that was frozen renews its lease before it claims a ${what}`, async (t) => {
    const site = scratchSite(t);
    const store = memoryStore();
    const witness = await store.connect({ id: 'witness' });
    const leases = [];
    const run = async () => leases.push((await witness.members()).at(-1).expired);
    const jobs = what === 'slot' ? [{ id: 'job', schedule: '@hourly', run }] : [];
    const cron = site.start({ store, jobs, handlers: { run } });
    await cron.ready();
    const clock = performance.now.bind(performance);
    t.mock.method(performance, 'now', () => clock() + 2 * LEASE_MS);
    if (what === 'task') await cron.enqueue({ handler: 'run' });
    await site.runAt('13:00', cron);
    assert.deepEqual(leases, [false]);
  });
}
