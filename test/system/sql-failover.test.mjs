import { after, before, describe } from 'node:test';
import { failoverTests } from '../faults/failover.mjs';
import { scratchSite } from '../support/site.mjs';
import { DATABASES, openPool, openStore, startDatabase } from './support/databases.mjs';

/** All that a change to a job writes. */
const TABLES = ['counters', 'jobs'];

for (const kind of DATABASES) {
  describe(`after a failover of ${kind}`, () => {
    let server;
    let pool;
    before(async () => {
      server = await startDatabase(kind);
      pool = openPool(server.describe());
    });
    after(async () => {
      await pool?.end();
      await server?.close();
    });

    failoverTests(
      (t) => {
        const database = server.describe();
        const tables = TABLES.map((name) => database.prefix + name);
        async function lose(write) {
          for (const table of tables) {
            await pool.query(`create table ${table}_replica as select * from ${table}`);
          }
          await write();
          for (const table of tables) {
            await pool.query(`delete from ${table}`);
            await pool.query(`insert into ${table} select * from ${table}_replica`);
          }
        }
        return { site: scratchSite(t), store: openStore(database, pool).store, lose };
      },
      { reusesVersions: false },
    );
  });
}
