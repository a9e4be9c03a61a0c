import assert from 'node:assert/strict';
import { test } from 'node:test';
import { echoServer } from '../support/echo-server.mjs';
import { forgetSecrets } from '../support/forgotten-secrets.mjs';
import { scratchSite } from '../support/site.mjs';
import { DATABASES, openStore, rowsOf, startDatabase } from './support/databases.mjs';

for (const kind of DATABASES) {
  test(`forgotten secrets are in none of the tables on ${kind}`, async (t) => {
    const site = scratchSite(t);
    const server = await startDatabase(kind);
    const { store, pool } = openStore(server.describe());
    site.cleanups.push(
      () => pool.end(),
      () => server.close(),
    );
    await forgetSecrets(site.start({ store }), (await echoServer(t)).origin);
    const schema = kind === 'postgres' ? 'current_schema()' : 'database()';
    const tables = await rowsOf(
      pool,
      `select table_name as name from information_schema.tables where table_schema = ${schema}`,
    );
    const cells = [];
    for (const { name } of tables) {
      cells.push(...(await rowsOf(pool, `select * from ${name}`)).flatMap(Object.values));
    }
    assert.deepEqual([...new Set(cells.join().match(/(gone|kept)-\w+/g))], ['kept-password']);
  });
}
