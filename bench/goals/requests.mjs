import assert from 'node:assert/strict';
import { openChild } from '../harness/child.mjs';
import { frameworks } from '../harness/frameworks.mjs';
import { quietJobs } from '../harness/inputs.mjs';
import { load } from '../harness/load.mjs';
import { pluck } from '../harness/measure.mjs';
import { atLeast, count } from '../harness/report.mjs';
import { rounds, size } from '../harness/settings.mjs';
import { openCron } from '../harness/site.mjs';

export const title = 'Request rate with nothing due';
export const method =
  'wrk with 32 connections against a one-line page. Each round starts a process for each ' +
  'contender and warms it up. They then take turns of a quarter of a second, so that all meet the ' +
  'same changes in the speed of the machine. A second clock-only process shows the noise that is left, ' +
  'and one that holds the same jobs shows what their memory costs without the middleware.';

const TURNS = size(6, 1);

let cron;

export async function serve(framework, { jobs, isUnused }) {
  if (jobs) {
    cron = openCron({ jobs: quietJobs(jobs) });
    await cron.runDue();
  }
  return frameworks[framework](isUnused ? undefined : cron);
}

export async function check({ jobs, isUnused }) {
  const status = await cron.status();
  assert.deepEqual([status.jobs, status.lastTrigger.by], [jobs, isUnused ? 'api' : 'visit']);
}

/** Requests a second for each contender. */
async function round(framework, contenders, number) {
  const names = Object.keys(contenders);
  const sites = [];
  for (const place of names.keys()) {
    const name = names[(place + number) % names.length];
    const child = openChild(import.meta.url);
    const port = await child.call('serve', framework, contenders[name]);
    await load(port, 32, size(2000, 1100));
    sites.push({ name, child, port, rate: 0 });
  }
  for (let turn = 0; turn < TURNS; turn++) {
    for (const site of sites) site.rate += (await load(site.port, 32, 250)).rate / TURNS;
  }
  for (const { name, child } of sites) {
    if (contenders[name].jobs) await child.call('check', contenders[name]);
    await child.stop();
  }
  return Object.fromEntries(sites.map(({ name, rate }) => [name, rate]));
}

export async function* rows() {
  for (const framework of Object.keys(frameworks)) {
    const many = size(10_000, 100);
    const more = {
      [`${count(many)} jobs`]: { jobs: many },
      [`clock only, with ${count(many)} jobs in memory`]: { jobs: many, isUnused: true },
      'clock only, a second process': {},
    };
    const isMain = ['Express', 'Koa'].includes(framework);
    const contenders = { '10 jobs': { jobs: 10 }, ...(isMain && more) };
    const samples = [];
    while (samples.length < rounds(15)) {
      samples.push(await round(framework, { clock: {}, ...contenders }, samples.length));
    }
    for (const [name, { jobs, isUnused }] of Object.entries(contenders)) {
      yield {
        work: `${framework}, ${name}`,
        unit: 'req/s',
        ours: pluck(samples, name),
        against: 'clock only',
        theirs: pluck(samples, 'clock'),
        goal: jobs && !isUnused ? atLeast(0.99) : undefined,
      };
    }
  }
}
