// A site process with limits. A run of `capped` lasts until the test sends its id.
import { createCron } from '../../../src/index.ts';
import { latch } from '../../support/site.mjs';
import { openStore } from './databases.mjs';

const { database, limits, now } = JSON.parse(process.argv[2]);
const runs = new Map();

const cron = createCron({
  store: openStore(database).store,
  definitions: [],
  now: () => now,
  limits,
  handlers: {
    rated: ({ id }) => void process.send({ handler: 'rated', id }),
    capped({ id }) {
      runs.set(id, latch());
      process.send({ handler: 'capped', id });
      return runs.get(id);
    },
  },
});
process.on('message', (id) => runs.get(id).resolve());
process.on('disconnect', () => process.exit());
await cron.work();
