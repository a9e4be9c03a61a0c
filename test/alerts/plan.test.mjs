import assert from 'node:assert/strict';
import { test } from 'node:test';
import { NOTHING_TOLD, planAlerts } from '../../src/alerts/plan.ts';
import { DAY, HOUR, MINUTE } from '../support/site.mjs';

/** Plays checks one after another. Each is given the ids of the jobs that are failing. */
function owner() {
  const check = (now, ids) => {
    const problemOf = (jobId) => ({ level: 'error', kind: 'failing', jobId, message: jobId });
    const errors = new Map(ids.map((id) => [id, problemOf(id)]));
    const plan = planAlerts(check.state, errors, now, (problem) => problem);
    if (plan.messages.length > 0) check.state = plan.next;
    check.heldUntil = plan.heldUntil;
    return plan.messages.map(({ state, problem }) => `${state} ${problem.message.split('\n')[0]}`);
  };
  check.state = NOTHING_TOLD;
  return check;
}
const jobs = (count) => Array.from({ length: count }, (_, index) => `job${index}`);

test('three at once are told one by one, and four together', () => {
  assert.deepEqual(owner()(0, jobs(3)), ['began job0', 'began job1', 'began job2']);
  assert.deepEqual(owner()(0, jobs(4)), ['began 4 problems:']);
});

test('the hold of a problem that keeps coming back grows to a day', () => {
  const check = owner();
  check(0, ['a']);
  check(0, []);
  let now = 0;
  for (const hours of [1, 4, 16, 24, 24]) {
    assert.deepEqual(check(now, ['a']), ['began a']);
    assert.deepEqual(check(now + hours * HOUR - 1, []), []);
    now += hours * HOUR;
    assert.equal(check.heldUntil, now);
    assert.deepEqual(check(now, []), ['ended a']);
  }
  check(now + DAY, ['a']);
  assert.deepEqual(check(now + DAY, []), ['ended a'], 'a quiet day is a fresh start');
});

test('ever new problems send at most twenty an hour, and a beginning waits at most twelve minutes', () => {
  const check = owner();
  const [sentAt, beganAt] = [[], []];
  for (let now = 0; now < 5 * HOUR; now += 10_000) {
    for (const message of check(now, [`job${now}`])) {
      sentAt.push(now);
      if (message.startsWith('began')) beganAt.push(now);
    }
  }
  assert.ok(sentAt.slice(20).every((time, index) => time - sentAt[index] > HOUR));
  assert.ok(beganAt.length > 25);
  assert.ok(beganAt.slice(1).every((time, index) => time - beganAt[index] <= 12 * MINUTE));
});

test('ten thousand problems keep the state small, and hide no later one', () => {
  const check = owner();
  assert.deepEqual(check(0, jobs(10_000)), ['began 10000 problems:']);
  assert.ok(JSON.stringify(check.state).length < 1000);
  assert.deepEqual(check(HOUR, jobs(9000)), []);
  assert.deepEqual(check(2 * HOUR, jobs(10_001)), ['began 10001 problems:']);
  assert.deepEqual(check(3 * HOUR, ['job7']), ['ended 10001 problems:', 'began job7']);
  assert.deepEqual(check(4 * HOUR, ['job7', 'new']), ['began new']);
});

test('times from a clock that was a year ahead hold nothing back', () => {
  const check = owner();
  for (const ids of [['a'], [], ['a']]) check(365 * DAY, ids);
  assert.deepEqual(check(0, ['b']), ['ended a', 'began b']);
});
