import { after, before, describe, test } from 'node:test';
import { storeConformance } from '../../src/testing/conformance.ts';
import { DATABASES, openPool, openStore, startDatabase } from './support/databases.mjs';

for (const kind of DATABASES) {
  describe(`the store on ${kind}`, () => {
    let server;
    let pool;
    before(async () => {
      server = await startDatabase(kind);
      pool = openPool(server.describe({ poolSize: 10 }));
    });
    after(async () => {
      await pool?.end();
      await server?.close();
    });
    storeConformance(test, () => openStore(server.describe(), pool).store);
  });
}
