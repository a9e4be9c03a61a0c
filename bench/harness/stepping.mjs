import assert from 'node:assert/strict';
import { compileSchedule } from '../node_modules/visitcron/schedule.cjs';
import { someMinute, ZONE } from './inputs.mjs';
import { rateOf } from './measure.mjs';
import { size } from './settings.mjs';

const STEPS = 20;

/** A function from an instant to the next slot. */
export function stepper(spec) {
  const schedule = compileSchedule(spec, ZONE, Date.UTC(2026, 0, 1));
  return (after) => schedule.next(after);
}

function walk(next, from) {
  const slots = [];
  for (let at = from; slots.length < STEPS; slots.push(at)) at = next(at);
  assert.ok(slots.at(-1) !== undefined);
  return slots;
}

/** Steps a second, in short walks from random minutes. */
export const stepRate = (next) => rateOf(size(80, 5), () => walk(next, someMinute()).length);

/** Checked in January, since libraries differ on what a clock change does to a slot. */
export function assertAgree(ours, theirs) {
  const from = Date.UTC(2027, 0, 5, 10, 7, 30);
  assert.deepEqual(walk(ours, from), walk(theirs, from));
}
