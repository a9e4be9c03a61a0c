import { once } from 'node:events';
import { createServer } from 'node:http';
import { middleware } from '../../../adapters/express.ts';
import { eventually, scratchSite } from '../../support/site.mjs';
import { openStore, startProxy } from './databases.mjs';

/** A scratch site on a new store. Each `host` has its own pool, and its own proxy to the server. */
export function sqlSite(t, server) {
  const site = scratchSite(t);
  const database = server.describe();
  const closers = [];
  t.after(async () => {
    for (const close of closers.reverse()) await close();
  });

  async function host(options) {
    const proxy = await startProxy(server.port);
    const { store, pool } = openStore({ ...database, port: proxy.port });
    const cron = site.start({ store, ...options });
    const handle = middleware(cron);
    const web = createServer((request, response) =>
      handle(request, response, () => response.end('page')),
    );
    await once(web.listen(0, '127.0.0.1'), 'listening');
    closers.push(async () => {
      web.close().closeAllConnections();
      await cron.close({ timeout: 1000 });
      await proxy.close();
      await pool.end();
    });
    const visit = async () => (await fetch(`http://127.0.0.1:${web.address().port}`)).text();
    /** Nothing but visits sets the work going. */
    const visitUntil = (check) =>
      eventually(async () => (await visit()) === 'page' && check(), String(check), 30_000);
    return { cron, store, pool, proxy, visit, visitUntil };
  }
  return Object.assign(site, { database, host });
}
