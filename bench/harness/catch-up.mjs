import assert from 'node:assert/strict';
import { cronjobsXml, MINUTE, siteWith } from './inputs.mjs';
import { timed } from './measure.mjs';
import { openCron } from './site.mjs';

/** A site whose minutely job was registered at `from`. */
export async function sleepingSite(from, execmultiple, store) {
  const root = siteWith({ 'cronjobs.xml': cronjobsXml(['* * * * *'], execmultiple) });
  const cron = openCron({ root, store, now: () => from });
  await cron.runDue();
  await cron.close();
  return { root, store };
}

/** Wakes the site at `now`, and checks that each minute from `first` ran in order and was recorded. */
export async function catchUp(site, first, now) {
  let expected = first;
  let misplaced = 0;
  const noop = ({ scheduledAt }) => {
    if (scheduledAt.getTime() !== expected) misplaced++;
    expected += MINUTE;
  };
  const cron = openCron({ ...site, handlers: { noop }, now: () => now });
  const ms = await timed(() => cron.runDue());
  const peakMib = process.resourceUsage().maxRSS / 1024;
  assert.deepEqual({ misplaced, expected }, { misplaced: 0, expected: now + MINUTE });
  await cron.close();
  const reader = openCron({ ...site, now: () => now });
  const { lastRun, nextRunAt } = await reader.job('job0');
  assert.deepEqual(
    [lastRun.status, +lastRun.scheduledAt, +nextRunAt],
    ['succeeded', now, expected],
  );
  await reader.close();
  return { ms, peakMib, rate: ((expected - first) / MINUTE / ms) * 1000 };
}
