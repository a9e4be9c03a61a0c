import assert from 'node:assert/strict';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { sleepingSite } from '../harness/catch-up.mjs';
import { inChild } from '../harness/child.mjs';
import { MINUTE, someMinute } from '../harness/inputs.mjs';
import { alternate, each, liveBytes, pluck, timed } from '../harness/measure.mjs';
import { atMost, count } from '../harness/report.mjs';
import { size } from '../harness/settings.mjs';
import { openCron } from '../harness/site.mjs';

export const title = 'The file store after many runs';
export const method =
  'A minutely job has run that often, and a new process then opens the store and reads the last ' +
  'run. Each round adds some runs first, so as to meet the journal at another point between ' +
  'two compactions.';

const [FEW, MANY] = size([10_000, 1_000_000], [500, 5000]);

export async function reopen(site, now) {
  const cron = openCron({ ...site, now: () => now });
  const ms = await timed(async () =>
    assert.equal(+(await cron.job('job0')).lastRun.scheduledAt, now),
  );
  const mib = liveBytes() / 2 ** 20;
  await cron.close();
  const state = join(site.root, 'state');
  const files = readdirSync(state, { recursive: true })
    .map((name) => statSync(join(state, name)))
    .filter((stats) => stats.isFile());
  return { ms, mib, files: files.length, kb: files.reduce((sum, f) => sum + f.size, 0) / 1000 };
}

export async function* rows() {
  const from = someMinute();
  const sites = { [FEW]: await sleepingSite(from, 1), [MANY]: await sleepingSite(from, 1) };
  const reached = { [FEW]: from, [MANY]: from };
  const catchUp = new URL('../harness/catch-up.mjs', import.meta.url).href;
  const trial = async (runs, round) => {
    const now = from + (runs + round * (FEW / 10)) * MINUTE;
    await inChild(catchUp, 'catchUp', sites[runs], reached[runs] + MINUTE, now);
    reached[runs] = now;
    return inChild(import.meta.url, 'reopen', sites[runs], now);
  };
  const samples = await alternate(7, each([FEW, MANY], trial));
  for (const [work, key, unit] of [
    ['Size on disk', 'kb', 'kB'],
    ['Files', 'files', 'files'],
    ['Live memory', 'mib', 'MiB'],
    ['Time to open', 'ms', 'ms'],
  ]) {
    yield {
      work: `${work} after ${count(MANY)} runs`,
      unit,
      ours: pluck(samples[MANY], key),
      against: `${count(FEW)} runs`,
      theirs: pluck(samples[FEW], key),
      goal: atMost(1.5),
    };
  }
}
