// Real processes that find the same problem at the same moment, on each kind of store.
import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { ENTRY, notesOf, spawnSite } from '../support/child.mjs';
import { scratchSite } from '../support/site.mjs';
import { DATABASES, openStore, startDatabase } from './support/databases.mjs';

/** With `data.dies`, it is killed between queueing an alert and writing down that it has. */
async function visitor({ start, say, note, told, data, require }) {
  const { database, entry, stateDir, dies } = data;
  const load = require('node:module').createRequire(entry);
  const { kind, port, prefix } = database ?? {};
  const address = { host: '127.0.0.1', port, user: 'root', database: database?.database };
  const stores = {
    postgres: () => load('./postgres.js').postgresStore(new (load('pg').Pool)(address), { prefix }),
    mysql: () =>
      load('./mysql.js').mysqlStore(load('mysql2/promise').createPool(address), { prefix }),
  };
  const store = kind ? (stores[kind] ?? stores.mysql)() : load('./tools.js').fileStore(stateDir);
  const connect = async (member) => {
    const connection = await store.connect(member);
    const configure = connection.configure.bind(connection);
    connection.configure = (patch, durable) =>
      dies && patch.alerts ? process.kill(process.pid, 'SIGKILL') : configure(patch, durable);
    return connection;
  };
  const cron = start({
    store: { connect },
    jobs: [{ id: 'bill', schedule: '0 0 1 1 *', run() {} }],
    alerts: { handler: ({ args }) => note(`${args.state} ${args.problem.kind}`) },
  });
  await cron.ready();
  say('ready');
  await told();
  await cron.runDue();
  await cron.close();
  process.exit(0);
}

for (const kind of ['file', ...DATABASES]) {
  describe(`alerts on the ${kind} store`, () => {
    let server;
    before(async () => {
      if (kind !== 'file') server = await startDatabase(kind);
    });
    after(() => server?.close());

    function shop(t) {
      const site = scratchSite(t);
      const database = server?.describe();
      /** Runs the job in a process that has no alerts, so the visitors all find the same news. */
      site.runJob = async (run) => {
        const { store, pool } = database ? openStore(database) : {};
        const cron = site.start({ store, jobs: [{ id: 'bill', schedule: '0 0 1 1 *', run }] });
        await cron.runNow('bill');
        await cron.close();
        await pool?.end();
      };
      site.visit = async (count, dies = false) => {
        const data = { database, entry: ENTRY, stateDir: site.stateDir, dies };
        const all = Array.from({ length: count }, () => spawnSite(t, site, visitor, data));
        await Promise.all(all.map((child) => child.said('ready')));
        for (const child of all) child.tell();
        const ends = await Promise.all(all.map(({ ended }) => ended));
        for (const { code, signal, errors } of ends) {
          assert.equal(signal ?? code, dies ? 'SIGKILL' : 0, errors);
        }
      };
      return site;
    }

    test('four processes send each beginning and end once', async (t) => {
      const site = shop(t);
      await site.runJob(() => assert.fail('down'));
      await site.visit(4);
      await site.runJob(() => {});
      await site.visit(4);
      assert.deepEqual(notesOf(site), ['began failing', 'ended failing']);
    });

    test('a kill repeats an alert once, and loses none', async (t) => {
      const site = shop(t);
      await site.runJob(() => assert.fail('down'));
      await site.visit(1, true);
      await site.visit(3);
      await site.runJob(() => {});
      await site.visit(1);
      assert.deepEqual(notesOf(site), ['began failing', 'began failing', 'ended failing']);
    });
  });
}
