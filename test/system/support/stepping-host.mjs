// A site process that takes itself for a host of its own. It runs what is due of `rows`, tells of
// each piece of work, and waits for a message after the one that it is to stop at.
import { once } from 'node:events';
import os from 'node:os';

const { name, database, now, stopAt, hasJob } = JSON.parse(process.argv[2]);
os.hostname = () => name;
const { createCron } = await import('../../../src/index.ts');
const { openStore } = await import('./databases.mjs');
const { rowsOptions } = await import('./rows.mjs');

async function did(piece) {
  process.send(piece);
  if (piece === stopAt) await once(process, 'message');
}

const cron = createCron({
  store: openStore(database).store,
  definitions: [],
  timezone: 'UTC',
  now: () => now,
  logger: { error() {} },
  ...rowsOptions(hasJob, did),
});
await cron.runDue();
await cron.close();
process.disconnect();
process.exit();
