import assert from 'node:assert/strict';
import { test } from 'node:test';
import { relativeTime, roughDuration, shortTime, timestamp, utcOffset } from '../../src/format.ts';

test("a timestamp is the zone's wall time, whatever its offset", () => {
  assert.equal(timestamp(0, 'UTC'), '1970-01-01 00:00:00');
  assert.equal(timestamp(0, 'Asia/Kathmandu'), '1970-01-01 05:30:00');
  assert.equal(timestamp(0, 'America/St_Johns'), '1969-12-31 20:30:00');
  assert.equal(timestamp(0, 'Africa/Monrovia'), '1969-12-31 23:15:30');
  assert.equal(utcOffset(0, 'America/St_Johns'), 'GMT-03:30');
  assert.equal(utcOffset(0, 'Africa/Monrovia'), 'GMT-00:44:30');
  assert.equal(utcOffset(0, 'UTC'), 'GMT');
});

test("a short time has the year and the seconds only if they say something in the site's zone", () => {
  const viewpoint = { now: new Date('2026-12-31T23:30Z'), timezone: 'Europe/Berlin' };
  assert.equal(shortTime(new Date('2027-01-05T09:00Z'), viewpoint), 'Tue 5 Jan, 10:00');
  assert.equal(shortTime(new Date('2026-12-31T22:00:07Z'), viewpoint), 'Thu 31 Dec 2026, 23:00:07');
});

test('lengths of time are rounded to two units', () => {
  const lengths = [0, 450, 61_400, 5_430_000, 93_700_000].map(roughDuration);
  assert.deepEqual(lengths, ['0ms', '450ms', '1m 1s', '1h 31m', '1d 2h']);
  const distances = [-130_000, 500, 20_000].map((ms) => relativeTime(new Date(ms), new Date(0)));
  assert.deepEqual(distances, ['2m ago', 'just now', 'in 20s']);
});
