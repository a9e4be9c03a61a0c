import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { at, eventually, latch, scratchSite, statuses } from '../support/site.mjs';
import { borrow, DATABASES, openStore, startDatabase } from './support/databases.mjs';

for (const kind of DATABASES) {
  describe(`a host with a pool of one on ${kind}`, { concurrency: true }, () => {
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

    const IMPATIENT =
      kind === 'postgres' ? { connectionTimeoutMillis: 900 } : { waitForConnections: false };
    for (const [name, driver] of Object.entries({ queues: {}, refuses: IMPATIENT })) {
      test(`keeps its run beside another host, while its full pool ${name} callers`, async (t) => {
        const site = scratchSite(t);
        const database = server.describe({ poolSize: 2 });
        const { store, pool } = openStore({ ...database, driver });
        const { store: otherStore, pool: otherPool } = openStore(database);
        const other = await otherStore.connect({ id: 'elsewhere' });
        site.cleanups.push(
          () => pool.end(),
          () => otherPool.end(),
        );
        const [started, released] = [latch(), latch()];
        const run = ({ signal }) => {
          started.resolve(signal);
          return released;
        };
        const cron = site.start({ store, handlers: { run } });
        await cron.enqueue({ handler: 'run' });
        const signal = await started;
        const take = () => eventually(() => borrow(pool).catch(() => null));
        const held = [await take(), await take()];
        const lapsed = new Set();
        for (const end = Date.now() + 9000; Date.now() < end; await sleep(200)) {
          await other.renew('');
          for (const { id, expired } of await other.members()) if (expired) lapsed.add(id);
        }
        for (const connection of held) connection.release();
        released.resolve();
        assert.deepEqual([[...lapsed], signal.aborted], [[], false]);
        await eventually(async () => (await statuses(cron).catch(() => []))[0] === 'succeeded');
      });
    }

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
