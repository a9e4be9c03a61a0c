import assert from 'node:assert/strict';
import { Cron } from 'croner';
import { sleepingSite } from '../harness/catch-up.mjs';
import { inChild } from '../harness/child.mjs';
import { MINUTE, someMinute, ZONE } from '../harness/inputs.mjs';
import { alternate, pluck, timed } from '../harness/measure.mjs';
import { atLeast, atMost, count } from '../harness/report.mjs';
import { size } from '../harness/settings.mjs';

export const title = 'A year of missed minutes';
export const method =
  'A new process runs and records the slots of a minutely WCF job on the file store, loading ' +
  'included. croner only lists slots, and its rate is taken over a tenth of the year.';

const SLOTS = size(525_600, 5000);

export async function listWithCroner(from, slots) {
  const job = new Cron('* * * * *', { timezone: ZONE });
  const ms = await timed(() => assert.equal(job.nextRuns(slots, new Date(from)).length, slots));
  return (slots / ms) * 1000;
}

async function wake(execmultiple, minutes) {
  const from = someMinute();
  const now = from + minutes * MINUTE;
  const site = await sleepingSite(from, execmultiple);
  const trial = new URL('../harness/catch-up.mjs', import.meta.url).href;
  return inChild(trial, 'catchUp', site, execmultiple ? from + MINUTE : now, now);
}

export async function* rows() {
  const { whole, tenth, croner } = await alternate(3, {
    whole: () => wake(1, SLOTS),
    tenth: () => wake(1, SLOTS / 10),
    croner: () => inChild(import.meta.url, 'listWithCroner', someMinute(), SLOTS / 10),
  });
  yield {
    work: `execmultiple=1, ${count(SLOTS)} runs`,
    unit: 'slots/s',
    ours: pluck(whole, 'rate'),
    against: 'croner, listing',
    theirs: croner,
    goal: atLeast(3),
  };
  yield {
    work: `Peak resident memory, ${count(SLOTS)} runs`,
    unit: 'MiB',
    ours: pluck(whole, 'peakMib'),
    against: `${count(SLOTS / 10)} runs`,
    theirs: pluck(tenth, 'peakMib'),
    goal: atMost(1.5),
  };
  const { long, short } = await alternate(7, {
    long: () => wake(0, 525_600),
    short: () => wake(0, 5),
  });
  yield {
    work: 'execmultiple=0, after a year',
    unit: 'ms',
    ours: pluck(long, 'ms'),
    against: 'after 5 minutes',
    theirs: pluck(short, 'ms'),
    goal: atMost(1.5),
  };
}
