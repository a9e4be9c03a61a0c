import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import fc from 'fast-check';
import { WINDOWS_ZONES } from '../../src/schedule/dialects/windows-zones.ts';
import { checkZone, nextSlots, parseScheduleText, previewSchedule } from '../../src/tools.ts';

/** A Monday. */
const HOW = { timezone: 'UTC', from: new Date('2027-03-01T00:00Z'), count: 3 };
const preview = (text) => previewSchedule(parseScheduleText(text), HOW);
const times = (spec) =>
  nextSlots(spec, HOW)
    .map((slot) => slot.toISOString().slice(2, 16).replace('T', ' '))
    .join(', ');

function refusalOf(text) {
  try {
    preview(text);
  } catch (error) {
    assert.equal(error.name, 'ScheduleError');
    return error.message;
  }
  assert.fail(`${text} was accepted`);
}

const equivalentIn = (message) => JSON.parse(/[Ww]rite ("[^"]*"|\{.*\})\./.exec(message)[1]);

// The times are what each product's manual says of the expression.
for (const [text, name, slots] of [
  ['0 12 * * ? *', /AWS/, '27-03-01 12:00, 27-03-02 12:00, 27-03-03 12:00'],
  ['0/15 * * * ? *', /AWS/, '27-03-01 00:15, 27-03-01 00:30, 27-03-01 00:45'],
  ['0 18 ? * 6-2 *', /AWS/, '27-03-01 18:00, 27-03-05 18:00, 27-03-06 18:00'],
  ['0 22-1/2 ? * L *', /AWS/, '27-03-06 00:00, 27-03-06 22:00, 27-03-13 00:00'],
  ['0 9 ? * 4/2 *', /AWS/, '27-03-03 09:00, 27-03-05 09:00, 27-03-10 09:00'],
  ['"cron(0 8 L * ? *)"', /AWS/, '27-03-31 08:00, 27-04-30 08:00, 27-05-31 08:00'],
  ['cron(15 10 ? JAN 6L 2028-2029)', /AWS/, '28-01-28 10:15, 29-01-26 10:15'],
  ['0 0 L-1 2 ? 2028', /AWS/, '28-02-28 00:00'],
  ['rate(5 minutes)', /AWS/, '27-03-01 00:05, 27-03-01 00:10, 27-03-01 00:15'],
  ['at(2027-05-01T09:00:00)', /AWS/, '27-05-01 09:00'],
  ['TZ=Asia/Tokyo 0 12 1 * ? *', /AWS/, '27-03-01 03:00, 27-04-01 03:00, 27-05-01 03:00'],
  ['0 15 10 ? * 6#3 *', /Quartz.*year/, '27-03-19 10:15, 27-04-16 10:15, 27-05-21 10:15'],
  ['0 0 0 1 1,7 ? 2030', /Quartz.*year/, '30-01-01 00:00, 30-07-01 00:00'],
  ['0 9 24 12 * 2027', /year/, '27-12-24 09:00'],
  ['H(10-59)/20 H(8-17) * * *', /Jenkins/, '27-03-01 08:10, 27-03-01 08:30, 27-03-01 08:50'],
  ['H H H * *', /Jenkins/, '27-04-01 00:00, 27-05-01 00:00, 27-06-01 00:00'],
  ['5~30 4 * * thu', /OpenBSD/, '27-03-04 04:05, 27-03-11 04:05, 27-03-18 04:05'],
  ['@every 1h30m', /Go/, '27-03-01 01:30, 27-03-01 03:00, 27-03-01 04:30'],
  ['every hour', /interval/, '27-03-01 01:00, 27-03-01 02:00, 27-03-01 03:00'],
  ['weekly', /nickname/, '27-03-07 00:00, 27-03-14 00:00, 27-03-21 00:00'],
  ['Sat..Sun *-*-* 09:05:00', /systemd/, '27-03-06 09:05, 27-03-07 09:05, 27-03-13 09:05'],
  ['2027-04-01 09:00', /date/, '27-04-01 09:00'],
  ['RRULE:FREQ=DAILY;BYHOUR=8;COUNT=1', /RRULE/, '27-03-01 08:00'],
  ['0 5 1 jan * root dump', /crontab/, '28-01-01 05:00, 29-01-01 05:00, 30-01-01 05:00'],
  ['@monthly monitor.sh', /crontab/, '27-04-01 00:00, 27-05-01 00:00, 27-06-01 00:00'],
]) {
  test(`${text} is refused by name, with an equivalent`, () => {
    const message = refusalOf(text);
    assert.match(message, name);
    assert.equal(times(equivalentIn(message)), slots);
  });
}

test('what has no equivalent gets advice, and no guess', () => {
  for (const [text, advice] of [
    ['@reboot', /runOnInstall.*enqueue/],
    ['0 12 1W * ? 2030', /AWS.*"start" and "end"/],
    ['0 0 9 * * ? 2028,2030', /Quartz.*"start" and "end"/],
    ['cron(0 12 ? * 0 *)', /AWS.*five fields/],
    ['Mon *-*-01..07 09:00', /systemd.*five fields/],
    ['0 0 9 * * mno', /day of week "mno"/],
    ['0 22-2 * * *', /Write 22-23,0-2\./],
    ['0 0 * nov-feb *', /Write nov,dec,jan,feb\./],
    ['0 0 31W 2 *', /never comes/],
    ['0 0 L-29 2 *', /never comes/],
    ['CRON_TZ=Mars 0 0 * * *', /IANA/],
  ]) {
    assert.match(refusalOf(text), advice);
    assert.doesNotMatch(refusalOf(text), /Write ["{]/);
  }
});

test("no error shows a crontab's command or setting", () => {
  for (const line of [
    '0 5 * * * dump -phunter2',
    '0 5 * * dump -phunter2 shop',
    '0 5 * * * /hunter2/dump',
    '@daily dump hunter2',
    '@reboot dump hunter2',
    '# 0 5 * * * dump hunter2',
    'PASSWORD=hunter2\n0 5 * * * dump',
  ]) {
    assert.match(refusalOf(line), /crontab/);
    assert.doesNotMatch(refusalOf(line), /hunter2/);
  }
});

test('what copying adds is dropped, and names may be whole', () => {
  for (const text of [
    '“*/5 9 * 4 1–5”',
    "'*/5 9 * 4 1-5',",
    '"*/5 9 * 4 1-5",',
    '`*/5 9 * 4 1−5`',
    '\ufeff＊/5\u00a09\t∗ 4\u200b 1‑5\r\n',
    '*\\/5 9 \\* 4 1-5',
    '*/5 9 * 4 1-5 # in office hours',
    `'"*/5 9 * 4 1-5"', # in office hours`,
    '```*\\\\/5 9 * 4 1-5 # in office hours```',
  ]) {
    assert.equal(parseScheduleText(text), '*/5 9 * 4 1-5', text);
  }
  assert.equal(parseScheduleText('0 9 * April,SEPT Tues,FridayL'), '0 9 * apr,sep tue,friL');
  assert.deepEqual(parseScheduleText('{“every”: “25m”}'), { every: '25m' });
  assert.match(refusalOf('0 9 * * 1 #2'), /#2/);
});

test("an expression's own zone goes before the one that is given", () => {
  for (const text of ['CRON_TZ=Asia/Tokyo 30 4 * * *', 'TZ="asia/tokyo"\n30 4 * * *']) {
    const { next, timezone } = preview(text);
    assert.deepEqual([next[0], timezone], [new Date('2027-03-01T19:30Z'), 'Asia/Tokyo']);
  }
});

test('a Windows zone is refused with its IANA name', () => {
  for (const text of [
    'CRON_TZ=W. Europe Standard Time 0 8 * * *',
    '{"rrule": "DTSTART;TZID=W. Europe Standard Time:20270104T090000\\nRRULE:FREQ=WEEKLY"}',
    '{"rrule": "DTSTART;TZID=\\"W. Europe Standard Time\\":20270104T090000 RRULE:FREQ=WEEKLY"}',
  ]) {
    assert.match(refusalOf(text), /Windows.*IANA name, "Europe\/Berlin"/);
  }
  for (const name of Object.values(WINDOWS_ZONES)) assert.equal(checkZone(name), name);
});

test('W and L-n pick the days that a search of the month finds', () => {
  const marks = fc.tuple(fc.integer({ min: 1, max: 30 }), fc.boolean(), fc.boolean());
  const property = fc.property(marks, ([n, fromEnd, nearest]) => {
    const mark = `${fromEnd ? `L-${n}` : n + 1}${nearest ? 'W' : ''}`;
    const expected = [];
    for (let month = 3; month < 87; month++) {
      const length = new Date(Date.UTC(2027, month + 1, 0)).getUTCDate();
      const target = fromEnd ? length - n : n + 1;
      if (target < 1 || target > length) continue;
      const days = Array.from({ length }, (_, day) => new Date(Date.UTC(2027, month, day + 1)))
        .filter((date) => !nearest || date.getUTCDay() % 6 !== 0)
        .sort((a, b) => Math.abs(a.getUTCDate() - target) - Math.abs(b.getUTCDate() - target));
      expected.push(days[0]);
    }
    const how = { timezone: 'UTC', from: new Date('2027-03-31T12:00Z'), count: expected.length };
    assert.deepEqual(nextSlots(`0 0 ${mark} * *`, how), expected);
  });
  fc.assert(property, { seed: 3, numRuns: 150 });
  assert.equal(times('0 0 1W 5 *'), '27-05-03 00:00, 28-05-01 00:00, 29-05-01 00:00');
});

for (const [text, note, theirs] of [
  [
    '0 0 9 ? * 2-6',
    /Tuesday to Saturday.*Quartz.*Monday to Friday/,
    '27-03-01 09:00, 27-03-02 09:00, 27-03-03 09:00',
  ],
  ['0 0 9 ? * 6L', /last Saturday.*last Friday/, '27-03-26 09:00, 27-04-30 09:00, 27-05-28 09:00'],
  ['0 9 1-7 * 1', /either.*first Monday/, '27-03-01 09:00, 27-04-05 09:00, 27-05-03 09:00'],
  ['0 9 13 * fri', /In Spring/, '27-08-13 09:00, 28-10-13 09:00, 29-04-13 09:00'],
  ['0 9 */2 * fri', /In crontab/, '27-03-05 09:00, 27-03-19 09:00, 27-04-09 09:00'],
]) {
  test(`${text} has a note with the other reading`, () => {
    const { notes } = preview(text);
    assert.equal(notes.length, 1);
    assert.match(notes[0], note);
    assert.equal(times(equivalentIn(notes[0])), theirs);
  });
}

test('what means the same everywhere has no note', () => {
  for (const text of [
    '0 9 * * 1-5',
    '0 0 9 ? * MON-FRI',
    '0 0 9 ? * 0-4',
    '0 0 9 ? * */2',
    '0 0 12 * * ?',
    '0 0 * ? * *',
    '0 0 ? * * mon',
    '@daily',
    '{"every": "5m"}',
  ]) {
    assert.deepEqual(preview(text).notes, [], text);
  }
});

test("the manual's equivalents are those that are printed", () => {
  const manual = readFileSync(
    new URL('../../docs/reference/schedules.md', import.meta.url),
    'utf8',
  );
  const section = manual.split('### Forms of other products')[1].split('\n## ')[0];
  const rows = [...section.matchAll(/\| `([^`]+)` +\|(?:[^`\n]*\|)? `(["{].*)` +\|$/gm)];
  assert.equal(rows.length, 9);
  for (const [index, [, text, ours]] of rows.entries()) {
    const said = index < 7 ? refusalOf(text) : preview(text).notes[0];
    assert.deepEqual(equivalentIn(said), JSON.parse(ours));
  }
});

test('any mix of dialects is refused clearly, or has one spelling and a preview', () => {
  const words = fc.constantFrom(
    ...'* * * * * ? ? 0 1 5 1-7 6L L 15W H */2 fri-mon Monday 2030 @daily cron( ) " # x'.split(' '),
    ...['TZ=Asia/Tokyo', '“', '\\*', '1#2', '09:00', '~', 'L-3', "'"],
  );
  let accepted = 0;
  const property = fc.property(fc.array(words, { minLength: 5, maxLength: 7 }), (parts) => {
    try {
      const spec = parseScheduleText(parts.join(' '));
      assert.doesNotMatch(JSON.stringify(previewSchedule(spec, HOW)), /undefined|NaN/);
      assert.equal(parseScheduleText(spec), spec);
      accepted++;
    } catch (error) {
      if (error.name !== 'ScheduleError') throw error;
      assert.doesNotMatch(error.message, /undefined|NaN/);
    }
  });
  fc.assert(property, { seed: 5, numRuns: 5000 });
  assert.ok(accepted > 20, `${accepted} were accepted`);
});

test('a comment may start with a number, unless that could be the number of a weekday', () => {
  for (const comment of ['# 5am daily', '#05:00', '# 5 in the morning', '#'])
    assert.equal(previewSchedule(`0 5 * * * ${comment}`).text, 'At 05:00, every day');
  for (const rest of ['#2', '# 2', '#2,5#1', '#2 # second Monday'])
    assert.throws(() => previewSchedule(`0 5 * * 1 ${rest}`), { name: 'ScheduleError' });
});
