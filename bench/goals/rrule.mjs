import assert from 'node:assert/strict';
import { RRuleTemporal } from 'rrule-temporal';
import { inChild } from '../harness/child.mjs';
import { between, DAY, someMinute, ZONE } from '../harness/inputs.mjs';
import { alternate, rateOf } from '../harness/measure.mjs';
import { atLeast, atMost } from '../harness/report.mjs';
import { size } from '../harness/settings.mjs';
import { assertAgree, stepper, stepRate } from '../harness/stepping.mjs';

export const title = 'Recurrence rules';
export const method =
  `In ${ZONE}. A first slot includes compiling the rule, as in a process that has just woken. ` +
  "Stepping is against rrule-temporal's `next`, on a rule that started the year before.";

const wall = (instant) => new Date(instant).toISOString().slice(0, 16);

/** Microseconds. No two calls have the same start, so that no compiled rule can be reused. */
function firstSlot(rrule, startFor) {
  const rate = rateOf(size(80, 5), () => {
    const now = someMinute();
    assert.ok(stepper({ rrule, start: wall(startFor(now)) })(now) > now);
    return 1;
  });
  return 1e6 / rate;
}

export async function trial(rrule) {
  const ours = stepper({ rrule, start: '2026-01-01T08:00' });
  const rruleString = `DTSTART;TZID=${ZONE}:20260101T080000\nRRULE:${rrule}`;
  const rule = new RRuleTemporal({ rruleString });
  const theirs = (after) => rule.next(new Date(after)).epochMilliseconds;
  assertAgree(ours, theirs);
  const contenders = {
    ours: () => stepRate(ours),
    theirs: () => stepRate(theirs),
    old: () => firstSlot(rrule, (now) => now - Date.UTC(2027, 0) + Date.UTC(2002, 0)),
    young: () => firstSlot(rrule, (now) => now - DAY),
  };
  await alternate(1, contenders);
  return alternate(5, contenders);
}

export async function* rows() {
  for (const rrule of [
    `FREQ=HOURLY;INTERVAL=${between(2, 7)};BYDAY=MO,TU,WE,TH,FR`,
    `FREQ=DAILY;BYHOUR=${between(4, 23)}`,
    'FREQ=DAILY;COUNT=20000',
    `FREQ=WEEKLY;INTERVAL=${between(2, 3)};BYDAY=MO,TH`,
    `FREQ=MONTHLY;BYDAY=${between(1, 4)}WE`,
    'FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1',
    `FREQ=YEARLY;BYMONTH=${between(1, 12)};BYDAY=-1FR`,
  ]) {
    const { ours, theirs, old, young } = await inChild(import.meta.url, 'trial', rrule);
    yield {
      work: `First slot of \`${rrule}\` from 2002`,
      unit: 'µs',
      ours: old,
      against: 'from yesterday',
      theirs: young,
      goal: atMost(2),
    };
    const work = `Stepping \`${rrule}\``;
    yield { work, unit: 'steps/s', ours, against: 'rrule-temporal', theirs, goal: atLeast(2) };
  }
}
