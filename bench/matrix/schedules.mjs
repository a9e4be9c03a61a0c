import assert from 'node:assert/strict';
import { nextSlots } from 'visitcron/tools';
import { between, DAY, list, someMinute, ZONE } from '../harness/inputs.mjs';
import { perCall, rateOf } from '../harness/measure.mjs';
import { openCron } from '../harness/site.mjs';

export const title = 'Matrix: schedules';
export const method =
  'Listing slots of each kind, and finding the latest slot of 20 jobs that have slept for some days.';

const WAKES = 7;
const KINDS = {
  cron: () => `${between(0, 59)} */${between(2, 6)} * * *`,
  interval: () => ({ every: `${between(20, 90)}m` }),
  'interval with windows': () => ({ every: `${between(20, 50)}m`, windows: ['07:00-09:00'] }),
  calendar: () => ({ repeat: 'daily', time: `${between(10, 23)}:00`, weekdays: ['mon', 'thu'] }),
  RRULE: () => ({ rrule: `FREQ=WEEKLY;BYDAY=MO,FR;BYHOUR=${between(4, 23)}` }),
  'RRULE with a count': () => ({ rrule: `FREQ=DAILY;BYHOUR=${between(4, 23)};COUNT=100000` }),
};

function listSlots(count) {
  const cost = (make, slots) =>
    1000 /
    rateOf(20, () => {
      const preview = { timezone: ZONE, from: new Date(someMinute()), count };
      assert.equal(nextSlots(make(), preview).length, slots);
      return slots;
    });
  const costs = {
    'List once, per slot': cost(() => ({ at: `${between(2030, 2040)}-05-01T08:00` }), 1),
  };
  for (const [kind, make] of Object.entries(KINDS))
    costs[`List ${kind}, per slot`] = cost(make, count);
  return costs;
}

async function wakeAfter(days, store) {
  const costs = {};
  for (const [kind, make] of Object.entries(KINDS)) {
    let now = someMinute();
    let runs = 0;
    const jobs = list(20, (index) => ({ id: `job${index}`, schedule: make(), run: () => runs++ }));
    const cron = openCron({
      store: { ...store, prefix: store.prefix + kind },
      jobs,
      now: () => now,
    });
    await cron.runDue();
    runs = 0;
    const { ms } = await perCall(WAKES, {
      ms() {
        now += days * DAY;
        return cron.runDue();
      },
    });
    costs[`Wake ${kind}, per job`] = ms / jobs.length;
    assert.equal(runs, WAKES * jobs.length);
    await cron.close();
  }
  return costs;
}

export const features = [
  { usual: 50, of: 'slots', measure: listSlots },
  { usual: 30, of: 'days', stores: ['memory'], measure: wakeAfter },
];
