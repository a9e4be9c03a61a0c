import assert from 'node:assert/strict';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { inChild } from '../harness/child.mjs';
import { firstVisit } from '../harness/first-visit.mjs';
import { payload } from '../harness/inputs.mjs';
import { alternate, each, liveBytes, pluck, timed } from '../harness/measure.mjs';
import { atMost, count, noHigher } from '../harness/report.mjs';
import { scratch, size } from '../harness/settings.mjs';
import { fillQueue, openCron, waitingTasks } from '../harness/site.mjs';

export const title = 'A long queue in the file store';
export const method =
  'Each figure comes from a new process. Memory is what stays alive beyond ' +
  "the tasks' arguments. The first response is timed from the start of the process.";

const SHORT = size(10_000, 200);
const LONG = SHORT * 10;

/** Or else compiling would count against the short queue, and hide any growth. */
async function warmUp() {
  const root = scratch();
  await fillQueue({ root }, SHORT * 2);
  const cron = openCron({ root, concurrency: 10 });
  await cron.runDue();
  await cron.close();
}

export async function fill(root, tasks) {
  await warmUp();
  return (await timed(() => fillQueue({ root }, tasks))) / tasks;
}

export async function drain(root, tasks) {
  await warmUp();
  const before = liveBytes();
  let handled = 0;
  const cron = openCron({ root, concurrency: 10, handlers: { noop: () => void handled++ } });
  const delays = monitorEventLoopDelay({ resolution: 1 });
  delays.enable();
  await sleep(5);
  assert.equal(await waitingTasks(cron), tasks);
  await sleep(5);
  delays.disable();
  const bytes = (liveBytes() - before) / tasks - JSON.stringify(payload()).length;
  const ms = await timed(() => cron.runDue());
  assert.deepEqual([handled, await waitingTasks(cron)], [tasks, 0]);
  return { bytes, stallMs: delays.max / 1e6, drainUs: (ms * 1000) / tasks };
}

export async function* rows() {
  const trial = async (tasks) => {
    const root = scratch();
    const enqueueUs = 1000 * (await inChild(import.meta.url, 'fill', root, tasks));
    // Paused, the site's first look leaves the tasks for the drain.
    await steer(root, 'pause');
    const { responseMs } = await firstVisit('require.cjs', { contender: 'visitcron', root }, 0);
    await steer(root, 'resume');
    return { enqueueUs, responseMs, ...(await inChild(import.meta.url, 'drain', root, tasks)) };
  };
  const samples = await alternate(5, each([SHORT, LONG], trial));
  for (const [work, key, unit, goal] of [
    ['Enqueue, per task', 'enqueueUs', 'µs', atMost(1.5)],
    ['Drain, per task', 'drainUs', 'µs', atMost(1.5)],
    ['First response', 'responseMs', 'ms', noHigher],
    ['Longest stall while the store opens', 'stallMs', 'ms'],
  ]) {
    const [ours, theirs] = [pluck(samples[LONG], key), pluck(samples[SHORT], key)];
    const against = `${count(SHORT)} waiting`;
    yield { work: `${work}, ${count(LONG)} waiting`, unit, ours, against, theirs, goal };
  }
  const ours = pluck(samples[LONG], 'bytes');
  yield {
    work: `Memory per task, ${count(LONG)} waiting`,
    unit: 'bytes',
    ours,
    against: 'the limit',
    theirs: ours.map(() => 1000),
    goal: atMost(1),
  };
}

async function steer(root, method) {
  const cron = openCron({ root, execute: false });
  await cron[method]();
  await cron.close();
}
