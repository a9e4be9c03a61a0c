import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { formatDuration, parseDuration } from '../../src/schedule/duration.ts';
import { hostZone } from '../../src/schedule/host-zone.ts';
import { parseScheduleSpec, parseScheduleText } from '../../src/schedule/spec.ts';
import { checkZone } from '../../src/schedule/zone.ts';

test('durations are read as people write them', () => {
  for (const value of [
    5_400_000,
    '1h30m',
    ' 1 h 30 min ',
    '1.5H',
    '5400s',
    '1 hour and 30 minutes',
  ]) {
    assert.equal(parseDuration(value, 'timeout'), 5_400_000);
  }
  assert.equal(parseDuration('1w 250ms', 'timeout'), 604_800_250);
});

test('a bad or ambiguous duration is refused by name', () => {
  for (const value of ['90', '1h30', '1M', '1 month', '1,5h', '-1s', '', -1, Infinity, null, {}]) {
    const expected = { field: 'timeout', message: /^Invalid timeout/ };
    assert.throws(() => parseDuration(value, 'timeout'), expected);
  }
});

test('a formatted duration reads back exactly', () => {
  assert.deepEqual([0, 90_000, 86_400_001].map(formatDuration), ['0s', '1m30s', '1d1ms']);
  const property = fc.property(
    fc.maxSafeNat(),
    (ms) => parseDuration(formatDuration(ms), 'x') === ms,
  );
  fc.assert(property, { seed: 1 });
});

test('zone names are tidied, and misleading ones refused', () => {
  const names = [' europe/berlin ', 'utc', 'Asia/Kolkata', 'CET'];
  assert.deepEqual(names.map(checkZone), ['Europe/Berlin', 'UTC', 'Asia/Kolkata', 'CET']);
  for (const name of ['Europe/Berlim', 'BST', '+01:00', '', undefined]) {
    assert.throws(() => checkZone(name), { field: 'timezone', message: /IANA/ });
  }
});

test('the host zone follows the process', () => {
  for (const [setting, zone] of [
    ['Asia/Tokyo', 'Asia/Tokyo'],
    ['Etc/UTC', 'UTC'],
    ['Nowhere/Land', 'UTC'],
    ['', 'UTC'],
  ]) {
    process.env.TZ = setting;
    assert.equal(hostZone(), zone);
  }
});

test('equal schedules are spelled alike', () => {
  for (const [given, canonical] of [
    ['\t0  0 l JUL FRIl\r\n', '0 0 L jul friL'],
    [{ at: new Date(0) }, { at: '1970-01-01T00:00:00.000Z' }],
    [{ at: '1970-01-01T01:00+0100' }, { at: '1970-01-01T00:00:00.000Z' }],
    [{ at: '2027-02-14 8:30:00' }, { at: '2027-02-14T08:30' }],
    [
      {
        weekdays: ['Sunday', 'MON', 'mon'],
        windows: ['7:00 - 8:00', '1:00-3:00'],
        every: '90 min',
      },
      { every: '1h30m', windows: ['01:00-03:00', '07:00-08:00'], weekdays: ['mon', 'sun'] },
    ],
    [
      { time: '8:00:00', interval: 1, end: undefined, repeat: 'Daily' },
      { repeat: 'daily', time: '08:00' },
    ],
    [{ rrule: ' rrule:freq=daily; byhour=8; ' }, { rrule: 'FREQ=DAILY;BYHOUR=8' }],
  ]) {
    assert.equal(JSON.stringify(parseScheduleSpec(given)), JSON.stringify(canonical));
  }
});

test('typed text is a cron expression or JSON', () => {
  assert.equal(parseScheduleText(' @daily '), '@daily');
  assert.deepEqual(parseScheduleText('\ufeff {"every": "60s"}'), { every: '1m' });
  assert.throws(() => parseScheduleText("{every: '1m'}"), /not JSON.*double quotes/);
});
