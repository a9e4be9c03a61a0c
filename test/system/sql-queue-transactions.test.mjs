// Nothing here visits the site or calls `runDue` after a commit, so only the commit starts a task.
import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { eventually, latch, scratchSite } from '../support/site.mjs';
import { borrow, DATABASES, openStore, startDatabase } from './support/databases.mjs';

/** How an app that uses each driver gets a connection. */
const PG = { pg: borrow };
const MYSQL = {
  'mysql2/promise': borrow,
  mysql2: ({ pool }) => promisify(pool.getConnection).call(pool),
};

const note = (args, more) => ({ handler: 'note', args, ...more });

for (const kind of DATABASES) {
  describe(`tasks in the app's transaction on ${kind}`, () => {
    let server;
    before(async () => {
      server = await startDatabase(kind);
    });
    after(() => server?.close());

    for (const [driver, connect] of Object.entries(kind === 'postgres' ? PG : MYSQL)) {
      async function open(t, { poolSize, handlers } = {}) {
        const site = scratchSite(t);
        const { store, pool } = openStore(server.describe({ poolSize }));
        site.cleanups.push(() => pool.end());
        const seen = [];
        const cron = site.start({
          store,
          now: undefined,
          handlers: { note: ({ args }) => void seen.push(args), ...handlers },
        });

        async function inTransaction(work, ending = 'commit') {
          const transaction = await connect(pool);
          const app = driver === 'mysql2' ? transaction.promise() : transaction;
          try {
            await app.query('begin');
            const result = await work({ transaction });
            await app.query(ending);
            return result;
          } finally {
            transaction.release();
          }
        }

        /** Waits until the queue has run these, and asserts that it is then empty. */
        async function ran(...expected) {
          await eventually(() => seen.length >= expected.length, `runs of ${expected}`);
          await eventually(async () => (await cron.tasks()).length === 0);
          assert.deepEqual([seen.toSorted(), site.logged], [expected.toSorted(), []]);
        }
        return { cron, seen, inTransaction, ran };
      }

      describe(driver, { concurrency: true }, () => {
        for (const poolSize of [4, 1]) {
          test(`a rollback leaves no task and a commit starts them, on a pool of ${poolSize}`, async (t) => {
            const { cron, inTransaction, ran } = await open(t, { poolSize });
            await cron.ready();
            const add = (name) => async (how) => [
              await cron.enqueue(note(`${name}1`), how),
              ...(await cron.enqueueMany([note(`${name}2`), note(`${name}3`, { id: 'x' })], how)),
            ];
            await inTransaction(add('lost'), 'rollback');
            assert.deepEqual(await cron.tasks(), []);
            const answers = await inTransaction(add('kept'));
            assert.deepEqual(
              answers.map(({ added }) => added),
              [true, true, true],
            );
            await ran('kept1', 'kept2', 'kept3');
          });
        }

        test('a transaction that stays open for seconds holds up no other task', async (t) => {
          const { cron, seen, inTransaction, ran } = await open(t);
          await inTransaction(async (how) => {
            await cron.enqueue(note('slow'), how);
            await inTransaction((other) => cron.enqueue(note('quick'), other));
            await eventually(() => seen.length > 0);
            await sleep(3000);
            assert.deepEqual(seen, ['quick']);
          });
          await ran('quick', 'slow');
        });

        test('a delayed task starts at its time', async (t) => {
          const started = latch();
          const handlers = { timed: () => started.resolve(Date.now()) };
          const { cron, inTransaction, ran } = await open(t, { handlers });
          const runAt = new Date(Date.now() + 2000);
          const tasks = [note('now'), { handler: 'timed', runAt }];
          await inTransaction((how) => cron.enqueueMany(tasks, how));
          await ran('now');
          assert.ok((await started) >= runAt);
        });

        test('a debounced task runs with the last arguments that were committed', async (t) => {
          const { cron, inTransaction, ran } = await open(t);
          const add = (args, debounce) => (how) =>
            cron.enqueue(note(args, { id: 'index', debounce }), how);
          await inTransaction(add('first', '1h'));
          await inTransaction(add('lost', 100), 'rollback');
          await inTransaction(add('last', 100));
          await ran('last');
        });

        test('a task starts though an earlier one with its id ran before the commit', async (t) => {
          const { cron, inTransaction, ran } = await open(t);
          const index = (args) => note(args, { id: 'index', debounce: 50 });
          await inTransaction(async (how) => {
            await cron.enqueue(index('inside'), how);
            await cron.enqueue(index('outside'));
            await ran('outside');
            // The looks that follow a run would find the task by luck.
            await sleep(1500);
          });
          await ran('inside', 'outside');
        });

        test("a handler's own enqueue joins its transaction, on a pool of one", async (t) => {
          async function parent({ enqueue }) {
            await site.inTransaction((how) => enqueue(note('lost'), how), 'rollback');
            await site.inTransaction((how) => enqueue(note('child'), how));
          }
          const site = await open(t, { poolSize: 1, handlers: { parent } });
          await site.cron.enqueue({ handler: 'parent' });
          await site.ran('child');
        });
      });
    }
  });
}
