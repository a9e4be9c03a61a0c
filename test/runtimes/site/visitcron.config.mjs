import { appendFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { createCron } from 'visitcron';

const note = (line) => appendFileSync('notes.txt', `${line}\n`);

/** The clock starts at this time whenever a process does. */
const shift = Date.parse(`2026-01-05T${process.env.SITE_TIME}Z`) - Date.now();

export default createCron({
  stateDir: 'state',
  timezone: 'Europe/Berlin',
  now: () => Date.now() + shift,
  packages: ['blog-jobs'],
  queue: { pickupDir: 'pickup' },
  jobs: [
    { id: 'code', schedule: '@hourly', run: () => note('code') },
    { id: 'yearly', schedule: { rrule: 'DTSTART:20200601T000000Z\nRRULE:FREQ=YEARLY' }, run() {} },
  ],
  handlers: {
    async note({ args }) {
      await setTimeout(5);
      note(`task ${args} in ${process.pid}`);
    },
    ignore() {},
    fail() {
      throw new Error('outer', { cause: new Error('inner') });
    },
    async steps({ step, sleep, attempt, args }) {
      await step('first', () => note(`${args} first`));
      if (args === 'sleeps') await sleep('pause', 50);
      await step('second', async () => {
        note(`${args} second`);
        if (args === 'hangs' && attempt === 1) await setTimeout(600_000);
      });
    },
  },
  logger: { error() {}, warn() {} },
});
