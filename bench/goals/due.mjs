import assert from 'node:assert/strict';
import { resolve } from 'node:path';
import { forkQuietly, messageFrom, stop } from '../harness/child.mjs';
import { cronjobsXml, list, MINUTE, siteWith, ZONE } from '../harness/inputs.mjs';
import { alternate, pluck } from '../harness/measure.mjs';
import { atMost } from '../harness/report.mjs';
import { baseline } from '../harness/settings.mjs';

export const title = 'Waking with work due';
export const method =
  'A new process with 20 XML jobs in a named zone, of which one is due, and no file changed. ' +
  'Figures run from loading the package up to the start of the handler.';

const EXPRESSIONS = ['* * * * *', ...list(19, (index) => `${index} 3 * * *`)];

/** Installs a site, and gives a function that wakes it a minute later each time. */
async function waker(entry) {
  const root = siteWith({ 'cronjobs.xml': cronjobsXml(EXPRESSIONS) });
  let now = Date.UTC(2027, 0, 5, 10, 0, 30);
  const wake = async () => {
    now += MINUTE;
    const plan = JSON.stringify({ entry, root, timezone: ZONE, now });
    const site = forkQuietly(new URL('../sites/due.cjs', import.meta.url), [plan]);
    return messageFrom(site).finally(() => stop(site));
  };
  await wake();
  return async () => {
    const figures = await wake();
    assert.ok(figures.cpuMs > 0, 'The handler did not run');
    return figures;
  };
}

export async function* rows() {
  if (!baseline) return console.error('The goal "due" needs --baseline, and was left out.');
  const { ours, theirs } = await alternate(15, {
    ours: await waker('visitcron'),
    theirs: await waker(resolve(baseline)),
  });
  for (const [work, key, unit, goal] of [
    ['CPU time up to the handler', 'cpuMs', 'ms', atMost(0.5)],
    ['Files loaded up to the handler', 'files', 'files'],
  ]) {
    yield {
      work,
      unit,
      ours: pluck(ours, key),
      against: '0.1.0',
      theirs: pluck(theirs, key),
      goal,
    };
  }
}
