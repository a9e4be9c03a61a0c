import assert from 'node:assert/strict';
import { test } from 'node:test';
import { memoryStore } from '../../src/tools.ts';
import { client } from '../admin/client.mjs';
import { HOUR, scratchSite } from '../support/site.mjs';

const [OURS, AWS] = ['0 12 * * * *', '0 12 * * ? *'];

/** Writes the form that is now refused, as a version that took it did. */
const asAws = (store) => ({
  async connect(member) {
    const connection = await store.connect(member);
    const update = connection.updateJobs.bind(connection);
    const updateJobs = (updates, durable) =>
      update(JSON.parse(JSON.stringify(updates).replaceAll(OURS, AWS)), durable);
    return Object.assign(connection, { updateJobs });
  },
});

test('a stored schedule that is now refused stays, runs, is reported and can be put right', async (t) => {
  const site = scratchSite(t);
  const store = memoryStore();
  const ran = [];
  const handlers = { note: ({ jobId }) => ran.push(jobId) };
  const jobs = [{ id: 'edited', schedule: '@yearly', handler: 'note' }];
  const before = site.start({ store: asAws(store), handlers, jobs });
  await before.edit('edited', { schedule: OURS });
  await before.schedule({ id: 'made', schedule: OURS, handler: 'note' });
  await before.close();

  const cron = site.start({ store, handlers, jobs });
  site.now += HOUR;
  await cron.runDue();
  assert.deepEqual(ran.sort(), ['edited', 'made']);
  const { ok, problems } = await cron.health();
  assert.deepEqual([ok, ...problems.map(({ jobId }) => jobId).sort()], [false, 'edited', 'made']);
  assert.match(problems[0].message, /runs as "At 12 minutes past the hour".*AWS.*"0 12 \* \* \*"/);
  for (const page of ['', '?page=job&id=made', '?page=edit&id=made']) {
    assert.equal((await client(cron).send(page)).status, 200, page);
  }
  await assert.rejects(cron.edit('edited', { schedule: AWS }), /AWS/);

  const form = { do: 'edit', target: 'made', kind: 'cron', cron: '0 12 * * *' };
  assert.equal((await client(cron).post(form, '?page=edit&id=made')).status, 303);
  await cron.reset('edited');
  assert.equal((await cron.job('made')).schedule, '0 12 * * *');
  assert.deepEqual((await cron.health()).problems, []);
});
