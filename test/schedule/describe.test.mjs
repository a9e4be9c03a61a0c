import assert from 'node:assert/strict';
import { test } from 'node:test';
import { describeSchedule } from '../../src/schedule/describe.ts';

for (const [spec, words] of [
  ['* * * * *', 'Every minute'],
  ['@daily', 'At 00:00, every day'],
  ['*/15 8-17 * * mon-fri', 'Every 15 minutes, between 08:00 and 17:59, on Monday to Friday'],
  ['*/25 * * * *', 'At 0, 25, and 50 minutes past the hour'],
  ['0,30 8,20 * * *', 'At 08:00, 08:30, 20:00 and 20:30, every day'],
  ['*/5 8,20 * * *', 'Every 5 minutes, in hours 8 and 20'],
  ['0 18 1,15 * 0,7', 'At 18:00, on days 1 and 15 of the month or on Sunday'],
  ['0 6 * jan-mar 5L', 'At 06:00, on the last Friday of the month, in January to March'],
  [{ at: '2027-02-14T18:30' }, 'Once, on 14 February 2027 at 18:30'],
  [{ every: '1h', count: 3 }, 'Every hour, 3 times'],
  [
    { every: '90m', windows: ['22:00-02:00'], weekdays: ['fri'] },
    'Every 1 hour 30 minutes between 22:00 and 02:00 on Friday',
  ],
  [
    { repeat: 'weekly', weekdays: ['wed', 'mon'], time: '08:00' },
    'Every Monday and Wednesday at 08:00',
  ],
  [
    { repeat: 'daily', interval: 3, time: '04:00', start: '2002-01-01' },
    'Every 3 days at 04:00, from 1 January 2002',
  ],
  [{ repeat: 'monthly', day: 30 }, 'Every month on day 30 (or the last day of a shorter month)'],
  [
    { repeat: 'yearly', month: 5, nth: -1, weekdays: ['sat', 'sun'] },
    'Every year on the last weekend day of May',
  ],
  [{ rrule: 'FREQ=MONTHLY;BYDAY=3WE;BYHOUR=20' }, 'Every month on the third Wednesday at 20:00'],
  [
    { rrule: 'FREQ=MONTHLY;BYMONTHDAY=-2;UNTIL=20300101T000000Z' },
    'Every month on the second to last day of the month, until 1 January 2030 at 00:00 UTC',
  ],
]) {
  test(words, () => assert.equal(describeSchedule(spec), words));
}
