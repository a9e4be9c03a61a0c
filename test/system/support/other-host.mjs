// A site process that takes itself for a host of its own. Its runs succeed, but only once aborted.
import os from 'node:os';

const { name, database, now, skew = 0 } = JSON.parse(process.argv[2]);
os.hostname = () => name;
const clock = Date.now;
Date.now = () => clock() + skew;
const { createCron } = await import('../../../src/index.ts');
const { openStore } = await import('./databases.mjs');

const run = ({ id, attempt, signal, log }) =>
  new Promise((resolve) => {
    log(name);
    process.send({ started: id, attempt });
    signal.addEventListener('abort', () => {
      process.send({ aborted: id });
      resolve();
    });
  });

const cron = createCron({
  store: openStore(database).store,
  definitions: [],
  timezone: 'UTC',
  now: () => now,
  jobs: [{ id: 'job', schedule: '@hourly', run }],
  handlers: { task: run },
  logger: { error() {} },
});
await cron.runDue();
await cron.close();
process.exit();
