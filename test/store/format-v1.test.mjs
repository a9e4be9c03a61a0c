// fixtures/state-v1 was written by version 0.1.0, which was then killed. Never write it again:
// every later version has to open it as it is.
import assert from 'node:assert/strict';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { hhmm, scratchSite } from '../support/site.mjs';

const JOBS = [
  { id: 'hourly', schedule: '0 * * * *', catchUp: 'all', handler: 'work' },
  { id: 'off', schedule: '@daily', handler: 'work' },
  { id: 'retrying', schedule: '0 14 * * *', retries: 1, retryDelay: '5h', handler: 'fail' },
  { id: 'crashed', schedule: '@yearly', handler: 'hang' },
];

function open(t) {
  const site = scratchSite(t, '16:10');
  cpSync(join(import.meta.dirname, '../../fixtures/state-v1'), site.stateDir, { recursive: true });
  const ran = {};
  const note = ({ id, jobId, scheduledAt, attempt, args }) => {
    ran[jobId ?? id] ??= [];
    ran[jobId ?? id].push([jobId ? hhmm(scheduledAt) : args, attempt]);
  };
  const handlers = { work: note, fail: note, hang: note, mail: note };
  return { site, ran, cron: site.start({ timezone: 'Europe/Berlin', jobs: JOBS, handlers }) };
}

test('a store of format 1 opens with its settings, overrides, tasks and history', async (t) => {
  const { cron } = open(t);
  assert.equal((await cron.status()).paused, true);
  const [hourly, off, event] = await Promise.all(
    ['hourly', 'off', 'event'].map((id) => cron.job(id)),
  );
  assert.deepEqual([hourly.schedule, hourly.retries, hourly.backlog.slots], ['30 * * * *', 2, 2]);
  assert.equal(off.enabled, false);
  assert.deepEqual([event.action.hasAuth, event.nextRunAt], [true, new Date('2026-01-20T07:00Z')]);
  assert.deepEqual(
    (await cron.tasks()).map(({ id }) => id),
    ['failed', 'delayed', 'first', 'second', 'interrupted', 'spilled'],
  );
  const ended = (await cron.runs()).filter(
    ({ status }) => !['running', 'interrupted'].includes(status),
  );
  assert.deepEqual(
    ended.map((run) => `${run.jobId ?? run.id} ${run.status} ${run.error ?? run.output}`).sort(),
    [
      'cancelled cancelled Cancelled',
      'done succeeded done',
      'failed failed no luck',
      'hourly succeeded done',
      'hourly succeeded done',
      'retrying failed no luck',
    ],
  );
});

test('a store of format 1 carries on with its owed slots, retries and open runs', async (t) => {
  const { site, cron, ran } = open(t);
  await cron.resume();
  await site.runAt('19:00', cron);
  assert.deepEqual(ran, {
    hourly: ['15:00', '16:00', '16:30', '17:30', '18:30'].map((slot) => [slot, 1]),
    retrying: [['13:00', 2]],
    crashed: [['14:00', 2]],
    interrupted: [[undefined, 2]],
    delayed: [[{ to: 'Zoë', n: [1, null] }, 1]],
    first: [[1, 1]],
    second: [[2, 1]],
    spilled: [[3, 1]],
  });
});
