import assert from 'node:assert/strict';
import { test } from 'node:test';
import { watched } from '../model/watched-store.mjs';
import { eventually, latch, notingJob } from '../support/site.mjs';

const FEW_CALLS = 200;
const made = (id) => ({ id, handler: 'note', schedule: '@yearly' });

/**
 * Declares the tests of a failover that loses one commit. `open(t)` gives a scratch `site`, its
 * `store`, and `lose(write)`, which lets the write happen and then puts the store back.
 */
export function failoverTests(open, { reusesVersions = true } = {}) {
  /** The other host writes first, so the lost version stands for something else. */
  function afterLosing(name, { write, first = (other) => other.edit('b', { retries: 9 }) }, check) {
    test(name, async (t) => {
      const { site, store: shared, lose } = await open(t);
      const store = watched(shared);
      const jobs = [notingJob('a', '@hourly'), notingJob('b', '@yearly')];
      const options = { jobs, handlers: { note() {} } };
      const cron = site.start({ store, ...options });
      const other = site.start({ store: shared, ...options });
      await cron.schedule(made('old'));
      await cron.runDue();
      await other.runDue();
      await lose(() => write(cron).then(() => cron.jobs()));
      await first(other);

      const checked = check({ site, cron, other, slots: jobs[0].run.slots });
      await store.guard(checked, name, { most: FEW_CALLS });
      await eventually(async () => (await cron.health()).ok);
    });
  }

  const edit = { write: (cron) => cron.edit('a', { retries: 1 }) };

  afterLosing('a job whose edit was lost runs once for each slot', edit, async (given) => {
    const { site, cron, other, slots } = given;
    await site.runAt('13:00', cron);
    assert.deepEqual(slots, ['13:00']);
    await other.runDue();
    await site.runAt('14:00', cron);
    assert.deepEqual(slots, ['13:00', '14:00']);
  });

  afterLosing('a job whose edit was lost can be disabled', edit, async ({ cron, other }) => {
    await cron.disable('a');
    for (const host of [cron, other]) {
      const { enabled, retries } = await host.job('a');
      assert.deepEqual({ enabled, retries }, { enabled: false, retries: 0 });
    }
  });

  afterLosing('a job whose edit was lost can be run at once', edit, async ({ cron }) => {
    assert.equal((await cron.runNow('a', { wait: true })).status, 'succeeded');
  });

  afterLosing(
    'a job that another host has edited under the lost version can be disabled',
    { ...edit, first: (other) => other.edit('a', { retries: 9 }) },
    async ({ cron, other }) => {
      await cron.disable('a');
      const { enabled, retries } = await other.job('a');
      assert.equal(enabled, false);
      if (!reusesVersions) assert.equal(retries, 9);
    },
  );

  const creation = { write: (cron) => cron.schedule(made('new')) };

  afterLosing('a job whose creation was lost is unknown', creation, ({ cron }) =>
    assert.rejects(cron.remove('new'), { code: 'unknown' }),
  );

  afterLosing('a job whose creation was lost can be made again', creation, async (given) => {
    await given.cron.schedule({ ...made('new'), retries: 3 });
    assert.equal((await given.other.job('new')).retries, 3);
  });

  afterLosing(
    'a job whose removal was lost can be replaced',
    { write: (cron) => cron.remove('old') },
    async ({ cron, other }) => {
      await cron.schedule({ ...made('old'), retries: 3 });
      assert.equal((await other.job('old')).retries, 3);
    },
  );

  test("a job runs again though a host had read another's claim of it that was lost", async (t) => {
    const { site, store, lose } = await open(t);
    const [started, released] = [latch(), latch()];
    const job = notingJob('a', '@hourly');
    const hold = () => {
      started.resolve();
      return released;
    };
    const idle = notingJob('b', '@yearly');
    const cron = site.start({ store, jobs: [job, idle] });
    const other = site.start({ store, jobs: [{ ...job, run: hold }, idle] });
    await cron.runDue();
    await other.runDue();
    await lose(async () => {
      void site.runAt('13:00', other);
      await started;
      assert.equal((await cron.job('a')).running, true);
    });
    // The other host lives on, and claims nothing more.
    await other.pause();
    await other.edit('b', { retries: 9 });
    released.resolve();
    await other.runDue();
    await other.resume();
    await eventually(
      () => cron.runDue().then(() => job.run.slots.length > 0),
      'a run',
      15_000,
      200,
    );
    assert.deepEqual(job.run.slots, ['13:00']);
  });
}
