// A site's process that starts all of `WORK` on a database, and runs it until it is killed.
import { createRequire } from 'node:module';
import { createCron } from '../../../src/index.ts';
import { WORK } from '../../support/live-output.mjs';
import { openStore } from './databases.mjs';

const { root, database, now } = JSON.parse(process.argv[2]);
const handlers = { hang: createRequire(import.meta.url)(`${root}/hang.cjs`) };
const { store } = openStore(database);
const cron = createCron({
  root,
  store,
  handlers,
  concurrency: 20,
  timezone: 'UTC',
  now: () => now,
});
for (const one of WORK) await Promise.all([cron.schedule(one), cron.enqueue(one)]);
