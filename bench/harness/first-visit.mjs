import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { forkQuietly, messageFrom, stop } from './child.mjs';

/** Starts one of the sites in bench/sites, visits it once and gives what it measured. */
export async function firstVisit(file, plan, jobs) {
  const began = performance.now();
  const site = forkQuietly(new URL(`../sites/${file}`, import.meta.url), [JSON.stringify(plan)]);
  const response = await fetch(`http://127.0.0.1:${await messageFrom(site)}/`);
  assert.equal(await response.text(), 'Hello');
  const responseMs = performance.now() - began;
  await sleep(10);
  site.send('report');
  const figures = await messageFrom(site);
  await stop(site);
  if (plan.contender !== 'bare') assert.equal(figures.jobs, jobs);
  assert.equal(figures.looked, plan.contender === 'visitcron');
  return { ...figures, responseMs };
}
