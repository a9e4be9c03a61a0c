// The stores under settings that an app or a host has chosen for its own ends.
import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { mysqlStore } from '../../src/mysql.ts';
import { memoryStore } from '../../src/store/memory.ts';
import {
  ALL,
  becomes,
  end,
  ids,
  newJob,
  range,
  run,
  task,
} from '../../src/testing/conformance/samples.ts';
import {
  add,
  claim,
  complete,
  finish,
  follow,
  write,
} from '../../src/testing/conformance/scene.ts';
import { dump, fill } from '../store/support/filled-store.mjs';
import { DATABASES, openPool, openSite, startDatabase } from './support/databases.mjs';

const READABLE = "l'été \\n C:\\new 東京 😀";
const TEXTS = [
  READABLE,
  'x:length ? ?? $1 @a {{b}} %s $$',
  '~YQA~ \x1a0041 \x1a',
  '\0\ud800',
  "\\'; --",
  'NULL',
];

async function assertTextSurvives(site) {
  const tasks = TEXTS.map((text) => task(text, { group: text, body: text }));
  await add(site, ...tasks, task('empty', { body: '' }));
  for (const one of tasks) assert.deepEqual(await site.tasks({ ...ALL, id: one.id }), [one]);
  const claimed = await claim(site);
  assert.deepEqual(
    claimed.map(({ body }) => body),
    [...TEXTS, ''],
  );
  const { id, owner, attempt } = claimed[0];
  const saves = TEXTS.map((text, seq) => ({ name: text, seq, note: {}, value: text }));
  assert.equal(await site.save({ of: 'task', id, owner, attempt }, saves), true);
  assert.deepEqual(await site.saves({ of: 'task', id }), saves);
  await complete(site, claimed);
  assert.deepEqual(ids(await site.runs(ALL)).reverse(), [...TEXTS, 'empty']);
  for (const text of TEXTS) await write(site, newJob(text, { progress: { text } }));
  const jobs = await follow(site);
  for (const text of TEXTS) assert.deepEqual(jobs.get(text).progress, { text });
}

test('a pool in the shape of those from the mariadb package is refused at once', () => {
  for (const pool of [{ async getConnection() {} }, { getConnection() {}, activeConnections() {} }])
    assert.throws(() => mysqlStore(pool), /mariadb package.*mysql2's createPool/);
});

for (const kind of DATABASES) {
  describe(`settings of ${kind}`, () => {
    const postgres = kind === 'postgres';
    let server;
    before(async () => {
      const flags = ['--log-bin=log', '--server-id=1', '--max-allowed-packet=1M'];
      server = await startDatabase(kind, postgres ? [] : flags);
    });
    after(() => server?.close());

    /** Opens a store on a pool of one, whose connection has run the statement. */
    async function openAfter(t, statement, extra) {
      const description = server.describe({ poolSize: 1, ...extra });
      const pool = openPool(description);
      if (statement) await pool.query(statement);
      return openSite(t, description, pool);
    }
    const use = (schema) => (postgres ? `set search_path = ${schema}` : `use ${schema}`);
    const schemasWith = async (prefix) =>
      (
        await server.query(
          `select table_schema as name from information_schema.tables where table_name = '${prefix}tasks' order by 1`,
        )
      ).map(({ name }) => name);

    const sessions = postgres
      ? [
          "set client_encoding = 'LATIN1'",
          "set client_encoding = 'SJIS'",
          'set standard_conforming_strings = off; set backslash_quote = off',
        ]
      : [
          'set names latin1',
          'set names gbk',
          'set character_set_connection = utf16',
          "set sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES'",
        ];
    for (const statement of sessions)
      test(`text arrives as it was after: ${statement}`, async (t) =>
        assertTextSurvives((await openAfter(t, statement)).site));

    test("ordinary text is readable with the server's own client", async (t) => {
      const description = server.describe();
      await add((await openSite(t, description)).site, task(READABLE, { body: READABLE }));
      const [row] = await server.query(`select id, body from ${description.prefix}tasks`);
      assert.deepEqual([String(row.id), String(row.body)], [READABLE, READABLE]);
    });

    test('the schema option keeps the tables there, and creates it', async (t) => {
      const description = server.describe({ schema: 'My-cron' });
      const { site } = await openSite(t, description);
      await assertTextSurvives(site);
      assert.deepEqual(await schemasWith(description.prefix), ['My-cron']);
      assert.match(site.location, /tables My-cron\.s\d+_\*$/);
    });

    test('a connection that the app points elsewhere still reaches the one store', async (t) => {
      await server.query('create schema tenant');
      const { prefix } = server.describe();
      const { site, pool } = await openAfter(t, null, { prefix });
      await pool.query(use('tenant'));
      await assertTextSurvives(site);
      const second = openAfter(t, use('tenant'), { prefix });
      if (postgres)
        await assert.rejects(second, /uses the schema "tenant".* in "public".*schema option/);
      else assert.equal((await (await second).site.runs(ALL)).length, TEXTS.length + 1);
      assert.deepEqual(await schemasWith(prefix), [postgres ? 'public' : 'site']);
    });

    test('hosts that start together with different default schemas make one store', async (t) => {
      const schemas = range(4).map((n) => `home${n}`);
      for (const schema of schemas) await server.query(`create schema ${schema}`);
      const { prefix } = server.describe();
      const extra = postgres ? { prefix } : { prefix, database: undefined };
      const results = await Promise.allSettled(
        schemas.map((name) => openAfter(t, use(name), extra)),
      );
      const refusals = results.flatMap(({ reason }) => reason?.message ?? []);
      assert.equal(refusals.length, 3);
      for (const message of refusals) assert.match(message, /Set the store's schema option/);
      assert.equal((await schemasWith(prefix)).length, 1);
    });

    if (postgres) {
      test('text arrives as it was in a database that is not Unicode', async (t) => {
        await server.query("create database latin encoding 'LATIN1' template template0");
        await assertTextSurvives((await openAfter(t, null, { database: 'latin' })).site);
      });
      return;
    }

    test("text arrives as it was through a pool's queryFormat", async (t) => {
      const queryFormat = (sql) => sql.replace(/:\w+|\?|\$\d|\{\{\w+\}\}/g, '0');
      await assertTextSurvives((await openAfter(t, null, { driver: { queryFormat } })).site);
    });

    test('it works with sql_safe_updates, and leaves that on', async (t) => {
      const { store, site, pool } = await openAfter(t, 'set sql_safe_updates = 1');
      assert.deepEqual(await dump(await fill(store)), await dump(await fill(memoryStore())));
      const runs = range(1500).map((n) => run(`r${n}`, 'busy'));
      await write(site, newJob('busy', { runs }));
      assert.equal((await site.runs({ limit: 2000, jobId: 'busy' })).length, 500);
      assert.deepEqual((await pool.query('select @@sql_safe_updates as safe'))[0], [{ safe: 1 }]);
    });

    test('what it cannot work with is refused at the start, with the cause', async (t) => {
      const { prefix } = server.describe();
      await assert.rejects(
        openAfter(t, "set binlog_format = 'STATEMENT'", { prefix }),
        /Set binlog_format to MIXED or ROW/,
      );
      await assert.rejects(
        openAfter(t, 'set sql_select_limit = 10', { prefix }),
        /no sql_select_limit/,
      );
      // The server then answers as one that does not know these words.
      const queryFormat = (sql) => sql.replace('skip locked', 'unknown words');
      await assert.rejects(
        openAfter(t, null, { prefix, driver: { queryFormat } }),
        /SKIP LOCKED, which this server \(\d.*\) lacks.*MariaDB 10\.6/,
      );
      assert.deepEqual(await schemasWith(prefix), []);
    });

    const HUGE = 'x'.repeat(900_000);
    const outcomes = async (calls) =>
      (await Promise.allSettled(calls)).map(({ value, reason }) =>
        reason ? /max_allowed_packet/.exec(reason.message)?.[0] : value,
      );

    for (const idIsNew of [false, true])
      test(`a task over max_allowed_packet is refused by itself (new ids: ${idIsNew})`, async (t) => {
        const { site } = await openAfter(t);
        const large = `"${'東'.repeat(200_000)}"`;
        const bodies = { a: '1', huge: `"${HUGE}"`, b: large, c: large };
        const calls = Object.entries(bodies).map(([id, body]) =>
          site.enqueue(task(id, { body }), undefined, idIsNew),
        );
        assert.deepEqual(await outcomes(calls), ['added', 'max_allowed_packet', 'added', 'added']);
        assert.deepEqual(ids(await claim(site)), ['a', 'b', 'c']);
      });

    for (const how of ['by itself', 'in a transaction'])
      test(`a debounced task that is added ${how} never blocks the one that it follows`, async (t) => {
        const { site, pool } = await openSite(t, server.describe());
        const enqueue = async (additions) => {
          if (how === 'by itself') return site.enqueueAll(additions);
          const app = await pool.getConnection();
          await app.beginTransaction();
          return site
            .enqueueAll(additions, app)
            .finally(() => app.commit().then(() => app.release()));
        };
        const failed = { ...becomes('waiting'), notes: { error: '東'.repeat(4000) } };
        await add(site, task('a'));
        const answers = [];
        // Beside the task that it follows it is kept as JSON, in which each quote doubles.
        for (const quotes of [390_000, 100_000, 600_000]) {
          const [running] = await claim(site);
          const next = task('a', { body: '"'.repeat(quotes) });
          const additions = [{ task: next, terms: { debounce: { maxWait: null } } }];
          answers.push(...(await outcomes([enqueue(additions)])));
          await site.poll();
          assert.deepEqual(await finish(site, end(running, failed)), [true]);
        }
        assert.deepEqual(answers, ['max_allowed_packet', ['added'], 'max_allowed_packet']);
      });

    test('a save or a job over max_allowed_packet is refused by itself', async (t) => {
      const { site } = await openAfter(t);
      await add(site, task('a'), task('b'));
      const saves = (await claim(site)).map(({ id, owner, attempt }, n) =>
        site.save({ of: 'task', id, owner, attempt }, [
          { name: 's', seq: 1, note: {}, value: n ? '1' : `"${HUGE}"` },
        ]),
      );
      assert.deepEqual(await outcomes(saves), ['max_allowed_packet', true]);
      const jobs = [newJob('huge', { setup: { text: HUGE } }), newJob('small')];
      const [refusal] = await outcomes(jobs.map((job) => write(site, job)));
      assert.equal(refusal, 'max_allowed_packet');
      assert.deepEqual([...(await follow(site)).keys()], ['small']);
    });

    test('a run over max_allowed_packet is recorded with its texts cut', async (t) => {
      const { site } = await openAfter(t);
      await add(site, task('a'), task('b'));
      const [a, b] = await claim(site);
      const failed = { ...becomes('failed'), notes: { error: HUGE } };
      const ends = [end(a, failed, run('a', null, { output: HUGE })), end(b, null, run('b', null))];
      assert.deepEqual(await finish(site, ...ends), [true, true]);
      await write(site, newJob('job', { runs: [run('slot', 'job', { output: HUGE })] }));
      const [ofJob, whole, ofTask] = await site.runs(ALL);
      assert.deepEqual(whole, run('b', null));
      for (const { output } of [ofJob, ofTask])
        assert.match(output, /^x{1000}… \[cut from 900000 characters .*max_allowed_packet\]$/);
    });
  });
}
