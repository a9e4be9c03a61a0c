import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { at, eventually, latch, scratchSite, statuses } from '../support/site.mjs';
import { DATABASES, openStore, startDatabase } from './support/databases.mjs';

for (const kind of DATABASES) {
  describe(`a lone host with a pool of one on ${kind}`, { concurrency: true }, () => {
    let server;
    before(async () => {
      server = await startDatabase(kind);
    });
    after(() => server?.close());

    /** `slowQuery` holds the only connection for longer than a lease. */
    function loneHost(t, work) {
      const site = scratchSite(t);
      const { store, pool } = openStore(server.describe({ poolSize: 1 }));
      site.cleanups.push(() => pool.end());
      const slowQuery = () => pool.query(`select ${kind === 'postgres' ? 'pg_sleep' : 'sleep'}(8)`);
      const attempts = [];
      const ended = latch();
      const run = async ({ attempt, signal }) => {
        if (attempt === 1) await work(slowQuery);
        attempts.push({ attempt, aborted: signal.aborted });
        ended.resolve();
      };
      const options = { store, jobs: [{ id: 'job', schedule: '@hourly', run }], handlers: { run } };
      const cron = site.start(options);
      async function assertDoneOnce() {
        await ended;
        await eventually(async () => {
          await cron.runDue();
          return (await statuses(cron)).includes('succeeded');
        });
        assert.deepEqual(attempts, [{ attempt: 1, aborted: false }]);
        assert.deepEqual(await statuses(cron), ['succeeded']);
      }
      return { site, cron, options, slowQuery, assertDoneOnce };
    }

    test("a task's own slow query is done once", async (t) => {
      const { cron, assertDoneOnce } = loneHost(t, (slowQuery) => slowQuery());
      await cron.enqueue({ handler: 'run' });
      await assertDoneOnce();
    });

    test("a job's own slow query is done once", async (t) => {
      const { site, cron, assertDoneOnce } = loneHost(t, (slowQuery) => slowQuery());
      await cron.ready();
      site.now = at('13:00');
      await cron.runDue();
      await assertDoneOnce();
    });

    test("a task outlasts a visitor's slow query", async (t) => {
      const [started, answered] = [latch(), latch()];
      const { cron, slowQuery, assertDoneOnce } = loneHost(t, () => {
        started.resolve();
        return answered;
      });
      await cron.enqueue({ handler: 'run' });
      await started;
      answered.resolve(slowQuery());
      await assertDoneOnce();
    });

    test('a process that has closed does not count as another host', async (t) => {
      const { site, cron, options, assertDoneOnce } = loneHost(t, (slowQuery) => slowQuery());
      const earlier = site.start(options);
      await earlier.runDue();
      await cron.runDue();
      await earlier.close();
      await cron.enqueue({ handler: 'run' });
      await assertDoneOnce();
    });
  });
}
