// PostgreSQL with the roles and default grants of a Supabase project.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { ids, range, task } from '../../src/testing/conformance/samples.ts';
import { add, claim } from '../../src/testing/conformance/scene.ts';
import { openSite, startDatabase } from './support/databases.mjs';

let server;
before(async () => {
  server = await startDatabase('postgres');
  const granted = ['tables', 'sequences', 'functions'].map(
    (kind) =>
      `alter default privileges for role owner in schema public grant all on ${kind} to anon, authenticated, worker`,
  );
  await server.query(`create role anon; create role authenticated;
    create role owner login; create role worker login; create role late login;
    grant create on schema public to owner; ${granted.join(';')}`);
});
after(() => server?.close());

const openAs = (t, user, prefix) => openSite(t, server.describe({ prefix, driver: { user } }));

/** Every object with the prefix on which an HTTP role has any right. */
async function exposed(prefix) {
  const rows = await server.query(`
    select relname as name from pg_class, unnest(array['anon', 'authenticated']) visitor
      where starts_with(relname, '${prefix}') and case relkind
        when 'r' then has_table_privilege(visitor, oid, 'select, insert, update, delete, truncate, references, trigger')
        when 'S' then has_sequence_privilege(visitor, oid, 'usage, select, update') end
    union select proname from pg_proc, unnest(array['anon', 'authenticated']) visitor
      where starts_with(proname, '${prefix}') and has_function_privilege(visitor, oid, 'execute')`);
  return rows.map(({ name }) => name);
}

test("new tables, sequences and functions are closed, and the app's own stay open", async (t) => {
  const { pool } = await openAs(t, 'owner', 'new_');
  await pool.query('create table new_posts (id integer)');
  assert.deepEqual(await exposed('new_'), ['new_posts']);
  const { site } = await openAs(t, 'worker', 'new_');
  await add(site, task('a'));
  assert.deepEqual(ids(await claim(site)), ['a']);
});

test('what a later grant has opened is closed at the next start, by several hosts at once', async (t) => {
  const { pool } = await openAs(t, 'owner', 'reopened_');
  for (const kind of ['tables', 'sequences', 'functions'])
    await pool.query(`grant all on all ${kind} in schema public to anon, public`);
  assert.ok((await exposed('reopened_')).includes('reopened_settings'));
  await Promise.all(range(4).map(() => openAs(t, 'owner', 'reopened_')));
  assert.deepEqual(await exposed('reopened_'), []);
});

test('a user who may use the tables but not the functions is told what to grant', async (t) => {
  const { pool } = await openAs(t, 'owner', 'shared_');
  await pool.query('grant all on all tables in schema public to late');
  const { message } = await openAs(t, 'late', 'shared_').catch((error) => error);
  await pool.query(/grant execute .*/.exec(message)[0]);
  const { site } = await openAs(t, 'late', 'shared_');
  await add(site, task('a'));
  assert.deepEqual(ids(await claim(site)), ['a']);
});
