import assert from 'node:assert/strict';
import { openChild } from '../harness/child.mjs';
import { frameworks } from '../harness/frameworks.mjs';
import { quietJobs } from '../harness/inputs.mjs';
import { load } from '../harness/load.mjs';
import { alternate, each } from '../harness/measure.mjs';
import { count, noLower } from '../harness/report.mjs';
import { size } from '../harness/settings.mjs';
import { openCron } from '../harness/site.mjs';

export const title = 'Request rate with nothing due';
export const method =
  'wrk with 32 connections against a one-line page, in a fresh process each time. The goal is ' +
  "met if the median is no lower than the clock-only middleware's slowest round.";

let cron;

export async function serve(framework, jobs) {
  if (jobs > 0) {
    cron = openCron({ jobs: quietJobs(jobs) });
    await cron.runDue();
  }
  return frameworks[framework](cron);
}

export async function check(jobs) {
  const status = await cron.status();
  assert.deepEqual([status.jobs, status.lastTrigger.by], [jobs, 'visit']);
}

async function trial(framework, jobs) {
  const site = openChild(import.meta.url);
  const port = await site.call('serve', framework, jobs);
  // The first lets the compiler and the collector settle. The second holds some of the engine's looks.
  await load(port, 32, size(3000, 100));
  const { rate } = await load(port, 32, size(2100, 1050));
  if (jobs > 0) await site.call('check', jobs);
  await site.stop();
  return rate;
}

export async function* rows() {
  for (const framework of Object.keys(frameworks)) {
    const sizes = ['Express', 'Koa'].includes(framework) ? [10, size(10_000, 100)] : [10];
    const samples = await alternate(
      5,
      each([0, ...sizes], (jobs) => trial(framework, jobs)),
    );
    for (const jobs of sizes) {
      yield {
        work: `${framework}, ${count(jobs)} jobs`,
        unit: 'req/s',
        ours: samples[jobs],
        against: 'clock only',
        theirs: samples[0],
        goal: noLower,
      };
    }
  }
}
