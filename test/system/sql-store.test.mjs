import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import pg from 'pg';
import { mysqlStore } from '../../src/mysql.ts';
import { postgresStore } from '../../src/postgres.ts';
import { fileStore } from '../../src/store/file/store.ts';
import { memoryStore } from '../../src/store/memory.ts';
import { migrate } from '../../src/store/migrate.ts';
import { ALL, ids, NOW, newJob, range, task } from '../../src/testing/conformance/samples.ts';
import { add, claim, complete, follow, write } from '../../src/testing/conformance/scene.ts';
import { dump, fill } from '../store/support/filled-store.mjs';
import { borrow, DATABASES, openStore, rowsOf, startDatabase } from './support/databases.mjs';

test('a wrong pool or option is refused at once', () => {
  const pool = new pg.Pool();
  assert.throws(() => postgresStore(new pg.Client()), /needs a pool/);
  assert.throws(() => postgresStore(), /needs a pool/);
  assert.throws(() => mysqlStore(pool), /needs a pool/);
  assert.throws(() => postgresStore(pool, { prefix: 'my-site' }), /prefix must be/);
  assert.throws(() => postgresStore(pool, { schema: 'a.b' }), /schema must be/);
  assert.throws(() => postgresStore(pool, { timeout: '5s' }), /timeout must be/);
  assert.throws(() => postgresStore(pool, { prefx: 'a' }), /no option "prefx"/);
});

for (const kind of DATABASES) {
  describe(`a store on ${kind}`, () => {
    const postgres = kind === 'postgres';
    let server;
    before(async () => {
      server = await startDatabase(kind);
    });
    after(() => server?.close());

    function open(t, description = server.describe()) {
      const opened = openStore(description);
      t.after(() => opened.pool.end());
      return opened;
    }

    test('ten hosts can create the tables at once, also under the longest prefix', async (t) => {
      const description = server.describe({ poolSize: 1, prefix: 'p'.repeat(40) });
      const hosts = await Promise.all(
        range(10).map((n) => open(t, description).store.connect({ id: `h${n}` })),
      );
      await Promise.all(hosts.map((host, n) => write(host, newJob(`job${n}`))));
      assert.equal((await follow(hosts[0])).size, 10);
    });

    test('newer tables are refused, also by a host that was already connected', async (t) => {
      const description = server.describe();
      const { store } = open(t, description);
      const early = await store.connect({ id: 'early' });
      await server.query(`update ${description.prefix}counters set n = 99 where id = 'schema'`);
      await assert.rejects(store.connect({ id: 'late' }), /have version 99.*Upgrade visitcron/);
      await assert.rejects(early.poll(), /have version 99/);
    });

    test("it works on a pool of one with the app's odd settings, and leaves them as they were", async (t) => {
      const driver = postgres
        ? {
            types: { getTypeParser: () => (text) => `app:${text}` },
            options:
              '-c default_transaction_isolation=serializable -c standard_conforming_strings=off',
          }
        : {
            charset: 'latin1',
            rowsAsArray: true,
            namedPlaceholders: true,
            supportBigNumbers: true,
            bigNumberStrings: true,
            typeCast: (field) => `app:${field.string()}`,
          };
      const { store, pool } = open(t, server.describe({ poolSize: 1, driver }));
      if (!postgres)
        await pool.query("set session sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES', wait_timeout = 777");
      const session = () =>
        rowsOf(
          pool,
          postgres
            ? `select pg_backend_pid(), string_agg(name || setting, ' ' order by name), (select count(*) from pg_prepared_statements) as prepared,
                (select count(*) from pg_locks where locktype = 'advisory') as locks from pg_settings where name not like 'plpgsql.%'`
            : 'select connection_id(), @@wait_timeout, @@sql_mode, @@autocommit',
        );
      const untouched = await session();
      assert.deepEqual(await dump(await fill(store)), await dump(await fill(memoryStore())));
      assert.deepEqual(await session(), untouched);
    });

    test('an idle poll is one request, and the members come with it', async (t) => {
      const { store, pool } = open(t, server.describe({ poolSize: 1 }));
      const connection = await (await fill(store)).connect({ id: 'idle' });
      await connection.poll();
      const lent = await (postgres ? pool.connect() : pool.getConnection());
      const query = t.mock.method(postgres ? lent : lent.connection, 'query');
      lent.release();
      assert.deepEqual((await connection.poll()).jobs, []);
      assert.deepEqual(ids(await connection.members()), ['idle']);
      assert.equal(query.mock.callCount(), 1);
    });

    test('a member that slept through many removals gets all jobs afresh', async (t) => {
      const { store } = open(t);
      const [sleeper, busy] = [await store.connect({ id: 'a' }), await store.connect({ id: 'b' })];
      const jobs = range(1200).map((n) => newJob(`job${n}`));
      const versions = await busy.updateJobs([...jobs, newJob('stays')], true);
      const known = await follow(sleeper);
      await busy.updateJobs(
        jobs.map(({ id }, n) => ({ id, version: versions[n], remove: true })),
        true,
      );
      assert.deepEqual([...(await follow(sleeper, known)).keys()], ['stays']);
    });

    test('priority holds when thousands of delayed tasks come due at once', async (t) => {
      const connection = await open(t).store.connect({ id: 'a' });
      await add(connection, ...range(4500).map((n) => task(`t${n}`, { runAt: NOW - 5000 + n })));
      await add(connection, task('urgent', { runAt: NOW, priority: 4 }));
      assert.deepEqual(ids(await claim(connection, 2)), ['urgent', 't0']);
    });

    test('tasks are listed by kind and group, and no body beyond maxBodies is fetched', async (t) => {
      const { store, pool } = open(t, server.describe({ poolSize: 1 }));
      const site = await store.connect({ id: 'a' });
      const fields = (n) => ({ kind: `k${n % 2}`, group: `g${n % 3}`, body: '東'.repeat(1000) });
      await add(site, ...range(30).map((n) => task(`t${n}`, fields(n))));
      const listed = async (query) => ids(await site.tasks({ ...ALL, ...query })).join(' ');
      assert.equal(await listed({ kind: 'k1', group: 'g0', limit: 3 }), 't3 t9 t15');
      assert.equal(await listed({ maxBodies: 0 }), 't0');
      assert.equal(await listed({ maxBodies: 3000, offset: 1, kind: 'k0' }), 't2 t4 t6');
      assert.equal(await listed({ maxBodies: 9000, after: 't4', limit: 4 }), 't5 t6 t7 t8');
      assert.equal(await listed({ maxBodies: 9000, after: 't27' }), 't28 t29');

      const lent = await borrow(pool);
      const socket = lent.connection.stream;
      lent.release();
      const before = socket.bytesRead;
      assert.equal(await listed({ maxBodies: 1001 }), 't0 t1');
      assert.ok(socket.bytesRead - before < 15_000);
    });

    test('an end that comes twice in one call is accepted once', async (t) => {
      const site = await open(t).store.connect({ id: 'a' });
      await add(site, task('a'));
      const [claimed] = await claim(site);
      assert.deepEqual(await complete(site, [claimed, claimed]), [true, false]);
      assert.deepEqual(ids(await site.runs(ALL)), ['a']);
    });

    test('a file store is migrated into it and back out', async (t) => {
      const dir = mkdtempSync(join(tmpdir(), 'visitcron-sql-'));
      t.after(() => rmSync(dir, { recursive: true, force: true }));
      const [source, { store }, back] = [await fill(fileStore(dir)), open(t), memoryStore()];
      assert.deepEqual(await migrate(source, store), await migrate(source, store));
      await migrate(store, back);
      assert.deepEqual(await dump(back), await dump(source));
      assert.deepEqual(ids(await claim(await store.connect({ id: 'site' }), 2)), ['t0', 't1']);
    });

    if (postgres) {
      test('plans made while the queue was short do not read all of a long one', async (t) => {
        const description = server.describe({ poolSize: 1 });
        const { store, pool } = open(t, description);
        const site = await store.connect({ id: 'a' });
        const table = `${description.prefix}tasks`;
        const rowsRead = async () => {
          await pool.query('select pg_stat_force_next_flush()');
          const read = `select seq_tup_read + idx_tup_fetch as n from pg_stat_user_tables where relname = '${table}'`;
          return Number((await rowsOf(pool, read))[0].n);
        };
        await add(site, task('first'), task('second'));
        await pool.query(`alter table ${table} set (autovacuum_enabled = off); analyze ${table}`);
        await complete(site, await claim(site));
        await site.enqueueAll(range(5000).map((n) => ({ task: task(`t${n}`), idIsNew: true })));
        const claimed = await claim(site, 2);
        const before = await rowsRead();
        assert.deepEqual(await complete(site, claimed), [true, true]);
        assert.deepEqual(ids(await claim(site, 2)), ['t2', 't3']);
        assert.ok((await rowsRead()) - before < 100);
      });
      return;
    }

    test('it takes a pool of the callback flavour, and refuses one without autocommit', async (t) => {
      const { pool } = open(t, server.describe({ poolSize: 1 }));
      const store = mysqlStore(pool.pool);
      assert.deepEqual(await (await store.connect({ id: 'a' })).tasks(ALL), []);
      await pool.query('set autocommit = 0');
      await assert.rejects(store.connect({ id: 'b' }), /autocommit/);
    });
  });
}
