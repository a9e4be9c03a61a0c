import assert from 'node:assert/strict';
import { once } from 'node:events';
import { get } from 'node:http';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { frameworks } from './frameworks.mjs';
import { DAY, quietJobs } from './inputs.mjs';
import { inFlight, perCall } from './measure.mjs';
import { scratch } from './settings.mjs';
import { addTask, openCron, waitingTasks } from './site.mjs';

const password = 'a benchmark on loopback';
let site;

/** Jobs that have each run once, and tasks that wait for tomorrow. */
export async function openSite(jobs, tasks, store) {
  await site?.cron.close();
  let skew = -8 * DAY;
  const root = scratch();
  const cron = openCron({ root, store, jobs: quietJobs(jobs), now: () => Date.now() + skew });
  await cron.ready();
  skew = 0;
  await cron.runDue();
  const runAt = new Date(Date.now() + DAY);
  await inFlight(1000, tasks, (index) => addTask(cron, { id: `task${index}`, runAt }));
  assert.equal(await waitingTasks(cron), tasks);
  site = { cron, root, store, jobs, tasks, runId: (await cron.job('job0')).lastRun.id };
}

/** Hands the site to a process that runs nothing, at a time when every job has missed a slot. */
export async function fallBehind() {
  const { root, store } = site;
  await site.cron.close();
  const now = () => Date.now() + 8 * DAY;
  site.cron = openCron({ root, store, jobs: quietJobs(site.jobs), now, execute: false });
  assert.ok((await site.cron.jobs()).every(({ nextRunAt }) => nextRunAt < now()));
}

/** Each page's query, and a text that it has to show. */
function pagesOf({ jobs, tasks, runId }) {
  const lastJob = `job${jobs - 1}`;
  return {
    Overview: ['overview', /job\d/],
    Problems: ['problems', /<h1>/],
    Jobs: ['jobs', /job\d/],
    'Jobs, last page': [`jobs&offset=${jobs - 25}`, /job\d/],
    'Jobs, search': [`jobs&search=${lastJob}`, new RegExp(`id=${lastJob}`)],
    Job: [`job&id=${lastJob}`, new RegExp(lastJob)],
    Edit: [`edit&id=${lastJob}`, new RegExp(lastJob)],
    Add: ['add', /noop/],
    History: ['history', /page=run/],
    'History, failures': ['history&status=failed', /<h1>/],
    Run: [`run&job=job0&id=${encodeURIComponent(runId)}`, /job0/],
    Queue: ['queue', /task0/],
    'Queue, last page': [`queue&offset=${tasks - 25}`, new RegExp(`task${tasks - 1}`)],
    'Queue, one handler': ['queue&handler=noop', /task0/],
    Task: ['task&id=task0', /task0/],
    Submit: ['submit', /noop/],
  };
}

/** Milliseconds for each page, and the longest for which the event loop stood still. */
export async function viewPages(framework, views) {
  // A new mount has not yet looked at the site's health, which a large site's pages keep a while.
  const port = await frameworks[framework](site.cron, { password });
  const view = (query, expected) => async () => {
    const url = `http://127.0.0.1:${port}/admin?page=${query}`;
    const [response] = await once(get(url, { auth: `admin:${password}` }), 'response');
    assert.equal(response.statusCode, 200, query);
    assert.match(await text(response), expected);
  };
  const pages = Object.entries(pagesOf(site)).map(([name, page]) => [name, view(...page)]);
  const delays = monitorEventLoopDelay({ resolution: 1 });
  delays.enable();
  await sleep(3);
  const first = await perCall(1, { 'Overview, first view': pages[0][1] });
  const rest = await perCall(views, Object.fromEntries(pages));
  await sleep(3);
  delays.disable();
  return { pages: { ...first, ...rest }, stallMs: delays.max / 1e6 };
}
