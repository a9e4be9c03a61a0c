// A site process that takes itself for a host of its own. It runs what is due of `rows`, tells of
// each piece of work, and after `stopAt` it waits for a message, or else `freezes`.
import { once } from 'node:events';
import os from 'node:os';

const { name, database, now, stopAt, freezes, hasJob } = JSON.parse(process.argv[2]);
os.hostname = () => name;
const { createCron } = await import('../../../src/index.ts');
const { openStore } = await import('./databases.mjs');
const { rowsOptions } = await import('./rows.mjs');

async function did(piece) {
  await new Promise((sent) => process.send(piece, sent));
  if (piece !== stopAt) return;
  // Frozen just here, it goes from waking to its save before it can hear of a takeover.
  if (freezes) process.kill(process.pid, 'SIGSTOP');
  else await once(process, 'message');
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
