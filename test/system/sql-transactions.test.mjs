import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { ALL, becomes, end, ids, range, task } from '../../src/testing/conformance/samples.ts';
import { add, claim, complete, finish } from '../../src/testing/conformance/scene.ts';
import { borrow, DATABASES, openSite, rowsOf, startDatabase } from './support/databases.mjs';

const LEVELS = ['read committed', 'repeatable read', 'serializable'];
const each = (...tasks) => tasks.map((one) => ({ task: one }));

for (const kind of DATABASES) {
  describe(`enqueueAll on ${kind}`, () => {
    const postgres = kind === 'postgres';
    let server;
    before(async () => {
      server = await startDatabase(kind);
    });
    after(() => server?.close());

    // Whatever waits for a lock of the app's fails after the timeout.
    const open = (t, extra) => openSite(t, server.describe({ timeout: 5000, ...extra }));

    /** Runs `work` in a transaction of the app's. */
    async function inTransaction(pool, work, { level = LEVELS[0], ending = 'commit' } = {}) {
      const app = await borrow(pool);
      try {
        if (!postgres) await app.query(`set transaction isolation level ${level}`);
        await app.query(postgres ? `begin isolation level ${level}` : 'begin');
        await work(app);
        await app.query(ending);
      } finally {
        app.release();
      }
    }

    test('answers each task, and keeps its place among overlapping calls', async (t) => {
      const { site } = await open(t);
      const many = range(4500).map((n) => task(`t${n}`, { group: n < 3 ? 'g' : null }));
      const fresh = range(4500).map((n) => task(`f${n}`, { body: `"${n}'~é"`, runAt: n % 2 }));
      const [, answers] = await Promise.all([
        site.enqueue(task('first')),
        site.enqueueAll(each(task('first'), ...many, task('t0'))),
        site.enqueueAll(fresh.map((one) => ({ task: one, idIsNew: true }))),
        site.enqueue(task('last')),
      ]);
      assert.deepEqual(answers, ['duplicate', ...many.map(() => 'added'), 'duplicate']);
      const all = await site.tasks({ limit: 10_000 });
      assert.deepEqual(all, [task('first'), ...many, ...fresh, task('last')]);
      assert.deepEqual(ids(await claim(site, 3)), ['first', 't0', 't3']);
    });

    test('adds none if the server refuses the last of many', async (t) => {
      const { site, pool } = await open(t);
      const many = range(4500).map((n) => ({ task: task(`t${n}`), idIsNew: true }));
      const bad = { task: task('bad', { priority: 1e9 }), idIsNew: true };
      await assert.rejects(site.enqueueAll([...many, bad]), /out of range/i);
      assert.deepEqual(await site.tasks(ALL), []);
      await inTransaction(pool, (app) =>
        assert.rejects(site.enqueueAll([...many, { task: task('bad', { body: null }) }], app)),
      );
      assert.deepEqual(await site.tasks(ALL), []);
    });

    for (const level of LEVELS) {
      test(`${level}: a task exists only if the app commits, on a pool of one`, async (t) => {
        const { site, pool } = await open(t, { poolSize: 1 });
        const kept = task("l'été", { body: '"東京\\\\"', group: 'ü' });
        const enqueue = (one) => async (app) =>
          assert.deepEqual(await site.enqueueAll(each(one), app), ['added']);
        await inTransaction(pool, enqueue(task('lost')), { level, ending: 'rollback' });
        assert.deepEqual(await claim(site), []);
        await inTransaction(pool, enqueue(kept), { level });
        const [claimed, ...more] = await claim(site);
        assert.deepEqual([claimed.id, claimed.body, claimed.group], [kept.id, kept.body, 'ü']);
        assert.deepEqual(more, []);
      });

      test(`${level}: an open transaction holds up no enqueue, claim or end`, async (t) => {
        const { site, pool } = await open(t);
        const inGroup = (id) => task(id, { group: 'g' });
        await add(site, inGroup('running'), inGroup('next'));
        const running = await claim(site);
        const work = async (app) => {
          const terms = { limit: 100 };
          const mine = [inGroup('running'), inGroup('late'), task('both')];
          const answers = await site.enqueueAll(
            mine.map((one) => ({ task: one, terms })),
            app,
          );
          assert.deepEqual(answers, ['duplicate', 'added', 'added']);
          await inTransaction(pool, (other) => site.enqueueAll(each(task('other')), other), {
            level,
          });
          assert.deepEqual(await add(site, task('both'), inGroup('early')), ['added', 'added']);
          assert.deepEqual(await complete(site, running), [true]);
          assert.deepEqual(ids(await claim(site)), ['next', 'other', 'both']);
          assert.deepEqual(await site.enqueueAll(each(task('more')), app), ['added']);
        };
        await inTransaction(pool, work, { level });
        const all = ['next', 'other', 'both', 'early', 'late', 'more'];
        assert.deepEqual(ids(await site.tasks(ALL)), all);
        assert.deepEqual(ids(await claim(site)), ['more']);
      });
    }

    test('a task that commits after later ones were claimed shows in a poll, and is claimed', async (t) => {
      const { site, pool } = await open(t);
      await inTransaction(pool, async (app) => {
        await site.enqueueAll([{ task: task('late'), idIsNew: true }], app);
        await add(site, task('a'), task('b'));
        for (const id of ['a', 'b']) assert.deepEqual(ids(await claim(site, 1)), [id]);
        assert.deepEqual((await site.poll()).nextTasks, {});
      });
      assert.deepEqual((await site.poll()).nextTasks, { 'handler:work': 0 });
      assert.deepEqual(ids(await claim(site)), ['late']);
    });

    test('hosts that find the same committed tasks add each once, in order', async (t) => {
      const { site, store, pool } = await open(t);
      const other = await store.connect({ id: 'other' });
      const many = range(1700).map((n) => ({ task: task(`t${n}`), idIsNew: true }));
      await inTransaction(pool, (app) => site.enqueueAll(many, app));
      for (const seen of await Promise.all([site, other].map((by) => by.tasks({ limit: 5000 }))))
        assert.deepEqual(
          seen,
          many.map((one) => one.task),
        );
    });

    test('in a transaction, ids, failed tasks, receipts and limits count as elsewhere', async (t) => {
      const { site, pool } = await open(t);
      await site.enqueue(task('failed'), { receipt: 'old' });
      await finish(site, end((await claim(site))[0], becomes('failed')));
      await add(site, task('é'));
      await inTransaction(pool, async (app) => {
        const enqueue = (id, terms) => site.enqueueAll([{ task: task(id), terms }], app);
        const answers = await Promise.all([
          enqueue('over', { limit: 1 }),
          enqueue('within', { limit: 2, receipt: 'new' }),
          enqueue('within'),
          enqueue('é'),
          enqueue('failed'),
          enqueue('again', { receipt: 'old' }),
        ]);
        assert.equal(answers.join(' '), 'full added duplicate duplicate added duplicate');
      });
      assert.deepEqual(ids(await claim(site)), ['é', 'within', 'failed']);
      assert.deepEqual((await site.receipts()).sort(), ['new', 'old']);
    });

    test("it leaves the connection's settings alone, whatever they are", async (t) => {
      const { site, pool } = await open(t);
      await add(site, task('東京'));
      const settings = postgres
        ? `select string_agg(name || setting, ' ' order by name) from pg_settings`
        : 'select @@wait_timeout, @@sql_mode, @@autocommit, @@sql_safe_updates';
      await inTransaction(pool, async (app) => {
        await app.query(
          postgres
            ? "set local client_encoding = 'LATIN1'; set local search_path = ''"
            : 'use mysql',
        );
        const untouched = await rowsOf(app, settings);
        // With mysql2, this is the connection that takes callbacks.
        const answers = await site.enqueueAll(
          each(task('東京'), task('大阪')),
          postgres ? app : app.connection,
        );
        assert.deepEqual(answers, ['duplicate', 'added']);
        assert.deepEqual(await rowsOf(app, settings), untouched);
      });
      assert.deepEqual(ids(await claim(site)), ['東京', '大阪']);
    });

    test('what is not a connection is refused with what to pass', async (t) => {
      const { site, pool } = await open(t);
      for (const wrong of [pool, pool.pool ?? {}, null, true, 'begin', { query() {} }])
        await assert.rejects(site.enqueueAll(each(task('a')), wrong), {
          name: 'TypeError',
          message: /transaction must be the .* `await pool\./,
        });
      assert.deepEqual(await site.tasks(ALL), []);
    });
  });
}
