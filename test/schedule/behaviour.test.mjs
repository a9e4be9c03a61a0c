import assert from 'node:assert/strict';
import { test } from 'node:test';
import { compileSchedule } from '../../src/schedule/compile.ts';
import { iso, slots } from './helpers.mjs';

const MONDAY = '2026-01-05T10:17:42.500Z';
const SEEN = Date.parse(MONDAY);

/** Expects these slots, written in UTC. With `ends`, expects no more. */
function fires(what, spec, expected, { zone = 'UTC', from = MONDAY, ends = false } = {}) {
  test(what, () => {
    const found = slots(spec, zone, from, expected.length + Number(ends));
    assert.deepEqual(
      found,
      expected.map((text) => iso(`${text}Z`)),
    );
  });
}

fires('a seconds field comes first', '*/20 * * * * *', ['2026-01-05T10:18', '2026-01-05T10:18:20']);
fires('nicknames have any case', ' @Weekly ', ['2026-01-11T00:00']);
fires('a list may repeat a value', '1-2,2 0 * JUL,7 ?', [
  '2026-07-01T00:01',
  '2026-07-01T00:02',
  '2026-07-02T00:01',
]);
fires('a step may be the full span', '*/60 */24 * * *', ['2026-01-06T00:00', '2026-01-07T00:00']);
fires('LW is the last working day', '0 0 lw * *', [
  '2026-01-30T00:00',
  '2026-02-27T00:00',
  '2026-03-31T00:00',
]);
fires('a range may end on Sunday', '0 0 * * sat-sun', [
  '2026-01-10T00:00',
  '2026-01-11T00:00',
  '2026-01-17T00:00',
]);
fires('weekday names take L and #', '0 0 * * friL,7#2', ['2026-01-11T00:00', '2026-01-30T00:00']);
fires('a weekday rescues a date that never comes', '0 0 31 2 mon', ['2026-02-02T00:00']);
fires('2100 has no leap day', '0 0 29 2 *', ['2104-02-29T00:00'], { from: '2096-03-01' });
fires(
  '@hourly runs in both passes of an hour',
  '@hourly',
  ['2026-11-01T05:00', '2026-11-01T06:00'],
  { zone: 'America/New_York', from: '2026-11-01T04:30Z' },
);

const berlin = { zone: 'Europe/Berlin', ends: true };
fires(
  'a one-off is in the zone of its job',
  { at: '2027-02-14T18:30' },
  ['2027-02-14T17:30'],
  berlin,
);
fires(
  'a one-off keeps its own offset',
  { at: '2027-02-14T18:30-05:00' },
  ['2027-02-14T23:30'],
  berlin,
);
fires(
  'a one-off in a gap runs as the gap ends',
  { at: '2026-03-29T02:30' },
  ['2026-03-29T01:00'],
  berlin,
);
fires('a past one-off has no slot', { at: '2001-01-01' }, [], berlin);
fires(
  'an end before the job was seen leaves no slot',
  { every: '1h', end: '2020-01-01' },
  [],
  berlin,
);
fires(
  'an end with no time includes its day',
  { repeat: 'daily', time: '23:00', end: '2026-01-05' },
  ['2026-01-05T22:00'],
  berlin,
);
fires('a window may be the whole day', { every: '12h', windows: ['00:00-24:00'] }, [
  '2026-01-05T12:00',
  '2026-01-06T00:00',
]);
fires(
  'a start in a gap still gives its time',
  { repeat: 'daily', start: '2026-03-29T02:30', count: 2 },
  ['2026-03-29T01:00', '2026-03-30T00:30'],
  berlin,
);
fires('29 February falls back in a common year', { repeat: 'yearly', start: '2024-02-29T09:00' }, [
  '2026-02-28T09:00',
  '2027-02-28T09:00',
  '2028-02-29T09:00',
]);

fires('BYHOUR with no start is on the hour', { rrule: 'FREQ=MONTHLY;BYDAY=3WE;BYHOUR=8' }, [
  '2026-01-21T08:00',
]);
fires('a rule takes what it leaves open from its start', { rrule: 'FREQ=WEEKLY' }, [
  '2026-01-12T10:17:42',
]);
fires(
  'UNTIL is inclusive',
  { rrule: 'rrule:freq=daily; byhour=8; until=20260106T070000Z;' },
  ['2026-01-06T07:00'],
  berlin,
);
fires(
  'DTSTART brings its own zone',
  { rrule: 'DTSTART;TZID=America/New_York:20260105T090000\r\nRRULE:FREQ=DAILY;\r\n COUNT=2' },
  ['2026-01-05T14:00', '2026-01-06T14:00'],
  berlin,
);
fires(
  'times that share a gap count as one slot',
  { rrule: 'FREQ=HOURLY;COUNT=3', start: '2026-03-29T01:00' },
  ['2026-03-29T00:00', '2026-03-29T01:00', '2026-03-29T02:00'],
  berlin,
);
fires(
  'seconds carry over midnight',
  { rrule: 'FREQ=SECONDLY;INTERVAL=7', start: '2026-01-05T23:59:55' },
  ['2026-01-05T23:59:55', '2026-01-06T00:00:02'],
);

test('an interval with no start has its first slot at the anchor', () => {
  const schedule = compileSchedule({ every: '25m' }, 'Europe/Berlin', SEEN);
  assert.equal(schedule.next(SEEN - 1), SEEN);
  assert.equal(schedule.last(SEEN), SEEN);
  assert.equal(schedule.last(SEEN - 1), undefined);
});

test('a count holds over decades', () => {
  const start = '2002-01-01T04:00';
  for (const [spec, days] of [
    [{ repeat: 'daily', interval: 3, count: 3000 }, 2999 * 3],
    [{ repeat: 'weekly', interval: 2, count: 700 }, 699 * 14],
    [{ rrule: 'FREQ=HOURLY;INTERVAL=5;COUNT=48001' }, 10_000],
    [{ every: '1d', weekdays: ['tue'], count: 1500 }, 1499 * 7],
  ]) {
    const schedule = compileSchedule({ ...spec, start }, 'UTC', 0);
    const final = Date.UTC(2002, 0, 1 + days, 4);
    assert.equal(schedule.next(final - 1), final);
    assert.equal(schedule.next(final), undefined);
    assert.equal(schedule.last(Infinity), final);
  }
});

test('the latest slot is found after billions of missed ones', () => {
  const time = Date.UTC(9000, 5, 1);
  for (const spec of ['* * * * * *', { every: '1s' }, { rrule: 'FREQ=SECONDLY' }]) {
    assert.equal(compileSchedule(spec, 'Europe/Berlin', 0).last(time + 999), time);
  }
});

test('jobs with the same expression and zone share one schedule', () => {
  const compile = (zone, anchor) => compileSchedule('5 4 * * *', zone, anchor);
  assert.equal(compile('Asia/Tokyo', 0), compile('Asia/Tokyo', SEEN));
  assert.notEqual(compile('Asia/Tokyo', 0).next(SEEN), compile('UTC', 0).next(SEEN));
});
