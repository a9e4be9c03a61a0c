import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { compileSchedule } from '../../src/schedule/compile.ts';
import * as brute from './brute-force.mjs';
import { iso } from './helpers.mjs';

const { CODES, DAY, HOUR, MINUTE, NAMES, upTo } = brute;
const runs = { seed: 5545, numRuns: 250 };

const clocks = fc.constantFrom(
  ...[
    ['America/New_York', '2026-03-08T07:00Z'],
    ['America/New_York', '2026-11-01T06:00Z'],
    ['Europe/Berlin', '2024-03-31T01:00Z'],
    ['Australia/Lord_Howe', '2025-10-04T15:30Z'],
    ['Australia/Lord_Howe', '2026-04-04T15:00Z'],
    ['America/Santiago', '2022-09-11T04:00Z'],
    ['America/Santiago', '2023-04-02T03:00Z'],
    ['Pacific/Apia', '2011-12-30T10:00Z'],
    ['America/St_Johns', '2006-10-29T02:31Z'],
    ['Antarctica/Troll', '2026-10-25T01:00Z'],
    ['Asia/Kathmandu', '2028-02-29T00:00Z'],
    ['UTC', '2100-02-28T00:00Z'],
  ].map(([zone, moment]) => brute.clockAround(zone, moment)),
);

const between = (min, max) => fc.noBias(fc.integer({ min, max }));
const maybe = (arbitrary) => fc.oneof(fc.constant(undefined), arbitrary);
const seldom = (arbitrary) => fc.oneof(maybe(arbitrary), fc.constant(undefined));
const some = (item, maxLength = 3) => fc.uniqueArray(item, { minLength: 1, maxLength });
const hours = fc.oneof(fc.constantFrom(0, 1, 2, 3, 23), between(0, 23));
const minutes = fc.oneof(fc.constantFrom(0, 15, 30), between(0, 59));
const weekdays = some(fc.constantFrom(...NAMES), 6);
const clockTime = (minute) => iso(minute * MINUTE).slice(11, 16);

/** Asks in an order that jumps about, as the answers must not depend on earlier questions. */
function assertSlots(schedule, expected, { from, to, centre, hasEarlier }) {
  const nearChange = expected.filter((slot) => Math.abs(slot - centre) <= 3 * HOUR).slice(0, 40);
  const spread = expected.filter((_, at) => at % Math.ceil(expected.length / 40) === 0);
  const questions = [
    to,
    ...upTo(centre - 3 * HOUR, centre + 3 * HOUR, 15 * MINUTE),
    ...[...expected.slice(-2), ...spread, ...nearChange].flatMap((at) => [at + 1, at - 1, at]),
    ...upTo(from, to, Math.floor((to - from) / 20)),
  ];
  for (const time of questions.filter((time) => time >= from && time <= to)) {
    const next = schedule.next(time);
    const last = schedule.last(time);
    assert.deepEqual(
      [iso(time), next > to ? undefined : next, hasEarlier && last < from ? undefined : last],
      [iso(time), expected.find((at) => at > time), expected.findLast((at) => at <= time)],
    );
  }
}

function cronField(min, max, value = between(min, max), marks = []) {
  const item = (text, values) => ({ text, has: (number) => values.includes(number) });
  const step = between(1, Math.min(max, 20));
  const items = fc.oneof(
    value.map((number) => item(`${number}`, [number])),
    step.map((by) => item(`*/${by}`, upTo(min, max, by))),
    fc.tuple(value, value, step).map(([a, b, by]) => {
      const [low, high] = [Math.min(a, b), Math.max(a, b)];
      return item(`${low}-${high}/${by}`, upTo(low, high, by));
    }),
    ...marks,
  );
  return fc.array(items, { minLength: 1, maxLength: 3 }).map((list) => ({
    text: list.map(({ text }) => text).join(),
    has: (number, date) => list.some(({ has }) => has(number, date)),
  }));
}

const star = fc.constant({ text: '*', has: () => true });
const lastDay = fc.constant({ text: 'L', has: (day, date) => day === date.monthLength });
const nthWeekday = fc.tuple(between(0, 6), between(0, 5)).map(([wanted, nth]) => ({
  text: nth ? `${wanted}#${nth}` : `${wanted}L`,
  has: (weekday, { day, monthLength }) =>
    weekday === wanted && (nth ? Math.ceil(day / 7) === nth : day + 7 > monthLength),
}));
const dayField = fc.oneof(star, cronField(1, 31, between(1, 29), [lastDay]));
const weekdayField = fc.oneof(star, cronField(0, 6, between(0, 6), [nthWeekday]));
const textOf = (fields) => fields.map(({ text }) => text).join(' ');

test('cron agrees with a minute-by-minute watch of the clock as it changes', () => {
  const times = [cronField(0, 59, minutes), cronField(0, 23, hours)];
  const fields = fc.tuple(
    ...times.map((field) => fc.oneof(star, field, field, field)),
    fc.oneof(star, dayField),
    star,
    fc.oneof(star, weekdayField),
  );
  const property = fc.property(fields, clocks, (cron, clock) => {
    const { centre, timeZone } = clock;
    const [from, to] = [centre - 2 * DAY, centre + 2 * DAY];
    const expected = brute.cronSlots(cron, clock, from, to);
    const schedule = compileSchedule(textOf(cron), timeZone, from);
    assertSlots(schedule, expected, { from, to, centre, hasEarlier: true });
  });
  fc.assert(property, runs);
});

test('cron picks the same days as a walk through the months', () => {
  const only = (text) => fc.constant({ text, has: (number) => number === Number(text) });
  const months = fc.oneof(star, cronField(1, 12));
  const fields = fc.tuple(only('30'), only('2'), dayField, months, weekdayField);
  const property = fc.property(fields, clocks, (cron, clock) => {
    const { centre, timeZone } = clock;
    const [from, to] = [centre - 300 * DAY, centre + 300 * DAY];
    const expected = brute.cronDays(cron, from, to).map((day) => clock.instantOf(day + 2.5 * HOUR));
    const schedule = compileSchedule(textOf(cron), timeZone, from);
    const within = expected.filter((slot) => slot >= from && slot <= to);
    assertSlots(schedule, within, { from, to, centre, hasEarlier: true });
  });
  fc.assert(property, runs);
});

const bounds = fc.record({
  lead: between(0, 1000),
  length: seldom(between(0, 1000)),
  count: maybe(fc.oneof(between(1, 20), between(1, 400))),
  written: fc.boolean(),
});

/** Starts a schedule up to `span` before a clock change, and follows it for twice that. */
function assertBounded(spec, slotsOf, clock, { lead, length, count, written }, span) {
  const { centre, timeZone } = clock;
  const startWall = clock.wallAt(centre) - Math.round((span * lead) / 1000 / MINUTE) * MINUTE;
  const start = clock.instantOf(startWall);
  const to = start + 2 * span;
  const end = length === undefined ? undefined : start + (2 * span * length) / 1000;
  const expected = slotsOf(written ? startWall : clock.wallAt(start), to, start)
    .filter((slot) => slot >= start && slot <= (end ?? to))
    .slice(0, count);
  const whole = { ...spec, count, end: end && new Date(end) };
  if (written) whole.start = iso(startWall).slice(0, 16);
  let schedule;
  try {
    schedule = compileSchedule(whole, timeZone, written ? 0 : start);
  } catch (error) {
    assert.match(error.message, /never fires/);
    return assert.deepEqual(expected, []);
  }
  assertSlots(schedule, expected, { from: start - DAY, to, centre });
}

test('intervals agree with a listing of every slot', () => {
  const windows = fc
    .tuple(between(0, 47), fc.uniqueArray(between(0, 47), { minLength: 2, maxLength: 6 }))
    .map(([shift, points]) => {
      const edges = points.map((point) => (point + shift) * 30).sort((a, b) => a - b);
      return upTo(1, edges.length - 1, 2)
        .map((at) =>
          [edges[at - 1], edges[at]].map((edge) => edge - (edges[at - 1] >= 1440) * 1440),
        )
        .sort(([a], [b]) => a - b);
    });
  const every = fc.oneof(fc.constantFrom(15, 30, 60), between(5, 200), between(5, 3000));
  const shapes = fc.record({
    every: every.map((amount) => amount * MINUTE),
    windows: maybe(windows),
    weekdays: maybe(weekdays),
  });
  const property = fc.property(shapes, clocks, bounds, (shape, clock, limits) => {
    // A window shorter than the interval has a slot only on a night when the clock goes back.
    fc.pre(!shape.windows || shape.windows.some(([a, b]) => (b - a) * MINUTE >= shape.every));
    const spec = { ...shape, windows: shape.windows?.map((ends) => ends.map(clockTime).join('-')) };
    const slotsOf = (_, to, start) => brute.intervalSlots(shape, clock, start, to);
    assertBounded(spec, slotsOf, clock, limits, 5 * DAY);
  });
  fc.assert(property, runs);
});

test('calendar schedules agree with a walk through the days', () => {
  const time = fc.tuple(hours, minutes).map(([hour, minute]) => clockTime(hour * 60 + minute));
  const common = { time: maybe(time), interval: maybe(between(1, 5)) };
  const repeat = (...names) => ({ repeat: fc.constantFrom(...names), ...common });
  const day = { day: maybe(fc.oneof(between(1, 31), fc.constantFrom(-1, 29, 30, 31))) };
  const nth = { nth: fc.constantFrom(1, 2, 3, 4, -1), weekdays: maybe(weekdays) };
  const yearly = { ...repeat('yearly'), month: maybe(between(1, 12)) };
  const specs = fc.oneof(
    fc.record({ ...repeat('daily'), weekdays: seldom(weekdays) }),
    fc.record({ ...repeat('weekly'), weekdays: maybe(weekdays) }),
    ...[repeat('monthly'), yearly].flatMap((base) =>
      [day, nth].map((pick) => fc.record({ ...base, ...pick })),
    ),
  );
  const spans = fc.constantFrom(20 * DAY, 500 * DAY);
  const property = fc.property(specs, clocks, bounds, spans, (spec, clock, limits, span) => {
    const slotsOf = (startWall, to) => brute.calendarSlots(spec, clock, startWall, to);
    assertBounded(spec, slotsOf, clock, limits, span);
  });
  fc.assert(property, runs);
});

function assertRules(rules, span, numRuns) {
  const property = fc.property(rules, clocks, bounds, (rule, clock, limits) => {
    const parts = Object.entries(rule).filter(([, value]) => value !== undefined);
    const spec = { rrule: parts.map((part) => part.join('=')).join(';') };
    const slotsOf = (startWall, to) => brute.rruleSlots(rule, clock, startWall, to);
    assertBounded(spec, slotsOf, clock, { ...limits, written: true }, span);
  });
  fc.assert(property, { ...runs, numRuns });
}

const signed = (max) =>
  fc.tuple(fc.oneof(between(1, 2), between(1, max)), fc.constantFrom(1, -1)).map(([a, b]) => a * b);
const code = fc.constantFrom(...CODES);
const ruleOf = (freq, parts) =>
  fc.record({
    FREQ: fc.constant(freq),
    INTERVAL: maybe(between(1, 3)),
    BYDAY: maybe(some(code, 5)),
    BYHOUR: maybe(some(hours)),
    BYMINUTE: maybe(some(minutes, 2)),
    BYSETPOS: seldom(some(signed(4))),
    ...parts,
  });

test('RRULEs of a day or longer agree with a walk through the days', () => {
  const BYMONTH = seldom(some(between(1, 12), 6));
  const BYMONTHDAY = seldom(some(signed(31), 6));
  const WKST = maybe(code);
  const numbered = (max) =>
    maybe(
      some(
        fc.oneof(
          code,
          fc.tuple(signed(max), code).map((pair) => pair.join('')),
        ),
      ),
    );
  const rules = fc.oneof(
    ruleOf('DAILY', { BYMONTH, BYMONTHDAY }),
    ruleOf('WEEKLY', { BYMONTH, WKST }),
    ruleOf('MONTHLY', { BYMONTH, BYMONTHDAY, BYDAY: numbered(5) }),
    ruleOf('YEARLY', { BYMONTH, BYMONTHDAY, BYDAY: numbered(5) }),
    ruleOf('YEARLY', { BYMONTH, BYYEARDAY: maybe(some(signed(366))), BYDAY: numbered(53) }),
    ruleOf('YEARLY', { BYMONTH, BYMONTHDAY, WKST, BYWEEKNO: some(signed(53)) }),
  );
  assertRules(rules, 400 * DAY, 200);
});

test('hourly and minutely RRULEs agree with a walk through the minutes', () => {
  const rules = fc.oneof(
    ruleOf('HOURLY', { INTERVAL: fc.oneof(between(1, 3), between(1, 50)) }),
    ruleOf('MINUTELY', { INTERVAL: fc.oneof(between(1, 30), between(1, 2000)) }),
  );
  assertRules(rules, 2 * DAY, 100);
});
