// An Express site whose background work computes for a known time, and counts how often it did.
import assert from 'node:assert/strict';
import express from 'express';
import { middleware } from 'visitcron/express';
import { beginBacklog, skewedNow } from './backlog.mjs';
import { portOf } from './frameworks.mjs';
import { openCron } from './site.mjs';

const RUN_MS = 0.2;
const TASK_MS = 2;
let cron;
let isLooping = false;
let done = 0;
let added = 0;
let countedFrom;
let end;

function compute(ms) {
  for (const until = performance.now() + ms; performance.now() < until; );
  done++;
}

const handlers = {
  run: () => compute(RUN_MS),
  task: () => compute(TASK_MS),
  loop: ({ step }) =>
    step('loop', async ({ checkpoint }) => {
      while (isLooping) {
        compute(RUN_MS);
        await checkpoint(done);
      }
    }),
};

export async function serve() {
  cron = openCron({ handlers, now: skewedNow });
  await cron.ready();
  const app = express().use(middleware(cron));
  app.get('/', (_request, response) => response.send('Hello'));
  app.get('/add', async (_request, response) => {
    await cron.enqueue({ handler: 'task' });
    added++;
    response.send('Hello');
  });
  return portOf(app.listen(0, '127.0.0.1'));
}

/** Each starts its work, and gives a function that checks it and ends it. */
const works = {
  none: () => () => assert.equal(done, added),
  backlog: () => beginBacklog(cron, 'run'),
  checkpoints() {
    isLooping = true;
    const run = cron.enqueue({ handler: 'loop', wait: true });
    return async () => {
      isLooping = false;
      assert.equal((await run).status, 'succeeded');
    };
  },
};

export async function begin(work) {
  end = await works[work]();
  // A quiet site has no visitor to start its work.
  void cron.gate.trigger('visit');
  [done, added, countedFrom] = [0, 0, performance.now()];
}

/** Gives the rates since `begin`, and how many of the added tasks were still to be done. */
export async function finish() {
  const seconds = (performance.now() - countedFrom) / 1000;
  const figures = { doneRate: done / seconds, addedRate: added / seconds, left: added - done };
  if (added > 0) await cron.runDue();
  await end();
  await cron.runDue();
  return figures;
}
