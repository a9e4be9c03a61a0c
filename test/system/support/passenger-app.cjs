// The site that the Passenger tests host. The test steers it through files in the folder above
// the app's own, and reads there what each of its processes has done.
const fs = require('node:fs');
const { createServer } = require('node:http');
const { join } = require('node:path');
const { setTimeout } = require('node:timers/promises');
const { createCron } = require('visitcron');
const { beacon, middleware } = require('visitcron/express');

const shared = (name) => join(__dirname, '..', name);
const note = (line) => fs.appendFileSync(shared('notes'), `${process.pid} ${line}\n`);
const plan = () => JSON.parse(fs.readFileSync(shared('plan.json'), 'utf8'));
const isStopping = () => globalThis.PhusionPassenger.shutting_down;
const isOpen = (gate) => fs.existsSync(shared(`${gate}.open`));

async function until(check) {
  while (!check()) await setTimeout(50);
}

const handlers = {
  async Report({ scheduledAt, attempt, signal }) {
    const slot = scheduledAt.toISOString().slice(11, 16);
    note(`start ${slot} ${attempt}`);
    await setTimeout(plan().takes, null, { signal });
    note(`end ${slot}${isStopping() ? ' while stopping' : ''}`);
  },
  /** Its first attempt never ends, and pays no heed to its signal. */
  async Deaf({ attempt }) {
    note(`start ${attempt}`);
    if (attempt === 1) await until(() => false);
  },
  Flaky({ attempt }) {
    note(`start ${attempt}`);
    if (attempt === 1) throw new Error('The first attempt fails');
  },
  async Paced({ step, sleep }) {
    for (const [row, pause] of plan().pauses.entries()) {
      await step(`row ${row}`, () => note(`row ${row}`));
      await sleep(`pause ${row}`, pause);
    }
  },
  async Gated({ step }) {
    await step('first', async () => {
      note('first');
      await until(() => isOpen('first'));
    });
    await step('second', () => note('second'));
  },
  /** The last row of each life lasts until the host stops the process, however fast the machine is. */
  async Import({ step, progress }) {
    const { rows, rowsPerLife } = plan();
    await step('prepare', () => note('prepare'));
    await step('rows', async ({ cursor = 0, checkpoint }) => {
      for (let row = cursor + 1; row <= rows; row++) {
        note(`row ${row}`);
        if (row < rows && row === cursor + rowsPerLife) await until(isStopping);
        progress(row, rows);
        await checkpoint(row);
      }
    });
  },
  mail: ({ args }) => note(`mail ${args}`),
};

const { now, keepAwake, jobs = [], mailDelays = [] } = plan();
const cron = createCron({
  stateDir: shared('state'),
  timezone: 'UTC',
  now: now && (() => plan().now),
  keepAwake,
  handlers,
  jobs: jobs.map((job) => ({ ...job, run: handlers[job.id] })),
});
const [visit, answerBeacon] = [middleware(cron), beacon(cron)];

const pages = {
  '/': visit,
  /** Keeps its process busy, so that the host starts another for the next request. */
  async '/hold'() {
    note('holding');
    await until(() => isOpen('hold'));
  },
  async '/send'() {
    const began = Date.now();
    for (const [args, delay] of mailDelays.entries()) {
      await cron.enqueue({ handler: 'mail', args, runAt: new Date(began + delay) });
    }
  },
};

note('boot');
process.on('exit', () => note('exit'));
createServer(async (request, response) => {
  if (request.url === '/beacon') {
    note('beacon');
    return answerBeacon(request, response);
  }
  await pages[request.url](request, response);
  response.end(String(process.pid));
}).listen(0);
