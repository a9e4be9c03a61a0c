import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { openChild } from '../harness/child.mjs';
import { alternate, pluck } from '../harness/measure.mjs';
import { atLeast, atMost, atMostAbove } from '../harness/report.mjs';
import { size } from '../harness/settings.mjs';

export const title = 'Work in the gaps between requests';
export const method =
  'An Express process on the file store. Another process sends it requests at even intervals, ' +
  'whether or not earlier ones have been answered. A backlog is the missed minutes of one job, ' +
  'and a loop is one step that saves a checkpoint after each piece of work. Each run and each ' +
  'piece computes for 0.2 ms. The quiet site is a second process, which gets no request. A ' +
  'request that adds a task is answered once the task is synced.';

const WINDOW_MS = size(1300, 200);
const ADDING_MS = size(4000, 300);
/** A site that keeps up is behind by no more than a tenth of a second's tasks. */
const LONGEST_QUEUE = 20;
const WORKS = { backlog: ['A backlog', 'runs/s'], checkpoints: ['A loop', 'checkpoints/s'] };

const openHarness = (file) => openChild(new URL(`../harness/${file}`, import.meta.url).href);

async function during(site, work, wait) {
  await site.call('begin', work);
  const medianMs = await wait();
  const figures = await site.call('finish');
  assert.ok(work === 'none' || figures.doneRate > 0, 'The work did not start');
  return { ...figures, medianMs };
}

async function* besideVisitors(visited, visit) {
  // The pacer remembers a visit for a while, so the quiet site is one that has never had any.
  const quiet = openHarness('paced-site.mjs');
  await quiet.call('serve');
  const visitors = () => visit({ perSecond: 100, ms: WINDOW_MS });
  const contenders = { idle: () => during(visited, 'none', visitors) };
  for (const work of Object.keys(WORKS)) {
    contenders[work] = () => during(visited, work, visitors);
    contenders[`quiet ${work}`] = () => during(quiet, work, () => sleep(WINDOW_MS));
  }
  for (const warmUp of Object.values(contenders)) await warmUp();
  const samples = await alternate(5, contenders);
  for (const [work, [name, unit]] of Object.entries(WORKS)) {
    yield {
      work: `${name} beside 100 requests a second: its speed`,
      unit,
      ours: pluck(samples[work], 'doneRate'),
      against: 'a quiet site',
      theirs: pluck(samples[`quiet ${work}`], 'doneRate'),
      goal: atLeast(0.5),
    };
    yield {
      work: `${name} beside 100 requests a second: the median request`,
      unit: 'ms',
      ours: pluck(samples[work], 'medianMs'),
      against: 'idle',
      theirs: pluck(samples.idle, 'medianMs'),
      goal: atMostAbove(1, 'ms'),
    };
  }
}

async function* visitorsAddTasks(site, visit) {
  const visitors = () => visit({ path: '/add', perSecond: 200, ms: ADDING_MS });
  const { adding } = await alternate(3, { adding: () => during(site, 'none', visitors) });
  const work = '200 requests a second each add a task of 2 ms';
  yield {
    work: `${work}: tasks done`,
    unit: 'tasks/s',
    ours: pluck(adding, 'doneRate'),
    against: 'tasks added',
    theirs: pluck(adding, 'addedRate'),
    goal: atLeast(0.97),
  };
  yield {
    work: `${work}: the queue after ${ADDING_MS / 1000} s`,
    unit: 'tasks',
    ours: pluck(adding, 'left'),
    against: 'the limit',
    theirs: adding.map(() => LONGEST_QUEUE),
    goal: atMost(1),
  };
}

export async function* rows() {
  const [site, client] = [openHarness('paced-site.mjs'), openHarness('visitors.mjs')];
  const port = await site.call('serve');
  const visit = (plan) => client.call('visit', { port, ...plan });
  // At 100 a second, both ends would still be compiling in the last round.
  await visit({ perSecond: 2000, ms: WINDOW_MS });
  yield* besideVisitors(site, visit);
  yield* visitorsAddTasks(site, visit);
}
