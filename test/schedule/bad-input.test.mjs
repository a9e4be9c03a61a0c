import assert from 'node:assert/strict';
import { test } from 'node:test';
import { inspect } from 'node:util';
import fc from 'fast-check';
import { compileSchedule } from '../../src/schedule/compile.ts';
import { describeSchedule } from '../../src/schedule/describe.ts';
import { acceptSchedule } from '../../src/schedule/dialects/foreign.ts';
import { notesOn } from '../../src/schedule/dialects/notes.ts';
import { parseScheduleSpec, parseScheduleText } from '../../src/schedule/spec.ts';

const SEEN = Date.parse('2026-01-05T09:00Z');
const compile = (spec) => compileSchedule(spec, 'America/New_York', SEEN);

for (const [spec, field, message] of [
  ['', undefined, /0 fields/],
  ['* * * * * * *', undefined, /7 fields/],
  ['@reboot', undefined, /@reboot.*@daily/],
  ['1,'.repeat(1000), undefined, /over 1024 characters/],
  ['60 * * * * *', 'second', /"60".*0-59/],
  ['1,,2 * * * *', 'minute', /empty item/],
  ['H * * * *', 'minute', /H is not supported/],
  ['*/0 * * * *', 'minute', /step 0/],
  ['0 */25 * * *', 'hour', /step 25/],
  ['0 22-2 * * *', 'hour', /22-2 runs backwards/],
  ['* 2 * 3 0#2', 'hour', /never comes.*New_York/],
  ['0 0 0 * *', 'day of month', /"0".*1-31/],
  ['0 0 31 2,4 *', 'day of month', /"31".*never comes/],
  ['0 0 * 13 *', 'month', /"13"/],
  ['0 0 * * fri-mon', 'day of week', /backwards/],
  ['0 0 * * 1#6', 'day of week', /"1#6"/],
  [null, undefined, /cron expression, or an object/],
  [{}, undefined, /does not say when/],
  [{ evry: '1h' }, 'evry', /Did you mean "every"/],
  [{ every: '1h', weekday: ['mon'] }, 'weekday', /Did you mean "weekdays"/],
  [{ every: '1h', repeat: 'daily' }, 'repeat', /takes only/],
  [{ at: '2027-02-30T10:00' }, 'at', /2027-02-30/],
  [{ at: '02/03/2027' }, 'at', /02\/03\/2027/],
  [{ at: new Date(Number.NaN) }, 'at', /Invalid Date/],
  [{ every: 0 }, 'every', /longer than zero/],
  [{ every: '2h', windows: ['01:00-02:00'] }, 'every', /never fires/],
  [{ every: '5m', windows: ['01:00-03:00', '02:00-04:00'] }, 'windows', /overlaps "02:00-04:00"/],
  [{ every: '5m', windows: ['22:00-02:00', '01:00-04:00'] }, 'windows', /overlaps/],
  [{ every: '5m', windows: ['01:00'] }, 'windows', /HH:MM-HH:MM/],
  [{ every: '5m', weekdays: ['t'] }, 'weekdays', /"t"/],
  [{ every: '5m', weekdays: [] }, 'weekdays', /list of 1 to 100/],
  [{ every: '7d', weekdays: ['tue'] }, 'weekdays', /never fires/],
  [{ every: '1h', count: 0 }, 'count', /1 or more/],
  [{ every: '1h', start: '2026-02-01', end: '2026-01-01' }, 'end', /before the start/],
  [{ repeat: 'dayly' }, 'repeat', /Did you mean "daily"/],
  [{ repeat: 'daily', time: '24:00' }, 'time', /"24:00"/],
  [{ repeat: 'daily', interval: 0 }, 'interval', /interval 0/],
  [{ repeat: 'daily', interval: 7, weekdays: ['tue'] }, 'interval', /never fires/],
  [{ repeat: 'weekly', day: 3 }, 'day', /monthly/],
  [{ repeat: 'monthly', day: 32 }, 'day', /day 32/],
  [{ repeat: 'monthly', nth: 5, weekdays: ['mon'] }, 'nth', /nth 5/],
  [{ repeat: 'monthly', nth: 1, day: 1 }, 'day', /not both/],
  [{ repeat: 'monthly', weekdays: ['mon'] }, 'weekdays', /nth must say/],
  [{ repeat: 'monthly', day: 20, start: '2026-02-01', end: '2026-02-10' }, 'end', /never fires/],
  [{ rrule: 'BYHOUR=8' }, 'rrule', /FREQ must be/],
  [{ rrule: 'FREQ=DAILY;BYHOURS=8' }, 'rrule', /Did you mean "BYHOUR"/],
  [{ rrule: 'FREQ=DAILY;BYHOUR=24' }, 'rrule', /BYHOUR=24/],
  [{ rrule: 'FREQ=WEEKLY;BYDAY=2MO' }, 'rrule', /numbered BYDAY/],
  [{ rrule: 'FREQ=DAILY\nEXDATE:20260106T080000' }, 'rrule', /EXDATE/],
  [{ rrule: 'FREQ=DAILY;COUNT=2', count: 3 }, 'count', /already has one/],
  [{ rrule: 'FREQ=SECONDLY;BYMONTH=2;BYMONTHDAY=30' }, 'rrule', /never fires/],
  [{ rrule: 'FREQ=HOURLY;INTERVAL=2;BYHOUR=5' }, 'rrule', /never fires/],
  [{ rrule: 'FREQ=MONTHLY;BYDAY=MO;BYSETPOS=6' }, 'rrule', /never fires/],
  [{ rrule: 'FREQ=DAILY;BYSETPOS=2' }, 'rrule', /never fires/],
]) {
  test(`refuses ${inspect(spec, { maxStringLength: 50, breakLength: Infinity })}`, () => {
    assert.throws(() => compile(spec), { name: 'ScheduleError', field, message });
  });
}

const SAMPLES = [
  '*/15 8-17 * * mon-fri',
  '5 0 12 1,L feb-dec/2 5L,1#2',
  { at: '2027-02-14T18:30:10+01:00' },
  { every: '1h30m', windows: ['22:00-02:00', '07:00-08:00'], weekdays: ['mon'], count: 9 },
  { every: 90_000, start: '2026-01-01T00:00', end: '2027-01-01' },
  { repeat: 'yearly', interval: 2, month: 5, nth: -1, weekdays: ['sat', 'sun'], time: '08:00' },
  { repeat: 'monthly', day: 31, start: '2002-01-01', count: 400 },
  { rrule: 'FREQ=YEARLY;BYWEEKNO=1,-1;BYDAY=MO,FR;BYHOUR=8,9;BYSETPOS=2;WKST=SU' },
  { rrule: 'DTSTART:20250101T000000Z\nFREQ=MINUTELY;INTERVAL=25;BYMONTH=2;UNTIL=20300101' },
];

function assertResultOrError(read) {
  let spec;
  let schedule;
  try {
    spec = acceptSchedule(read());
    schedule = compile(spec);
  } catch (error) {
    assert.equal(error.name, 'ScheduleError', error.stack);
    assert.ok(error.message.length < 500, error.message);
    return;
  }
  assert.deepEqual(parseScheduleText(JSON.stringify(spec)), spec);
  assert.doesNotMatch(describeSchedule(spec) + notesOn(spec), /undefined|NaN/);
  const slot = schedule.next(SEEN);
  if (slot === undefined) return;
  assert.ok(Number.isInteger(slot) && slot > SEEN);
  assert.equal(schedule.last(slot), slot);
  assert.ok(!(schedule.last(slot - 1) > SEEN));
}

test('mutated text gives a schedule or a clear error', () => {
  const insertion = fc.oneof(
    fc.constantFrom('', ...'0123456789*/-,#LW?;=: .', '99999999999999999999'),
    fc.string({ unit: 'binary', maxLength: 2 }),
  );
  const edits = fc.array(fc.tuple(fc.noBias(fc.nat(999)), fc.nat(2), insertion), {
    minLength: 1,
    maxLength: 2,
  });
  const property = fc.property(fc.constantFrom(...SAMPLES), edits, (sample, changes) => {
    let text = typeof sample === 'string' ? sample : JSON.stringify(sample);
    for (const [place, cut, insert] of changes) {
      const at = place % (text.length + 1);
      text = text.slice(0, at) + insert + text.slice(at + cut);
    }
    assertResultOrError(() => parseScheduleText(text));
  });
  fc.assert(property, { seed: 8, numRuns: 5000 });
});

test('a value of any type under any key gives a schedule or a clear error', () => {
  const objects = SAMPLES.filter((sample) => typeof sample === 'object');
  const keys = fc.constantFrom('__proto__', 'constructor', ...objects.flatMap(Object.keys));
  const anything = fc.anything({
    withBigInt: true,
    withNullPrototype: true,
    withSparseArray: true,
  });
  const values = fc.oneof(anything, fc.integer(), fc.date());
  const property = fc.property(fc.constantFrom(...objects), keys, values, (sample, key, value) => {
    assertResultOrError(() => parseScheduleSpec({ ...sample, [key]: value }));
  });
  fc.assert(property, { seed: 8, numRuns: 2000 });
});
