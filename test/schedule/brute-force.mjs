// Slow and plain versions of each kind of schedule. They share no code with the package.
export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
export const NAMES = ['sun', 'mon', 'tue', 'wed', 'thu', 'fri', 'sat'];
export const CODES = NAMES.map((name) => name.slice(0, 2).toUpperCase());

export const upTo = (first, last, step = 1) =>
  Array.from({ length: Math.floor((last - first) / step) + 1 }, (_, at) => first + at * step);
const distinct = (values) => [...new Set(values)].sort((a, b) => a - b);

/** A zone's clock for the years around a moment, as a list of eras of one offset. */
export function clockAround(timeZone, moment) {
  const options = { timeZone, dateStyle: 'short', timeStyle: 'medium' };
  const format = new Intl.DateTimeFormat('sv-SE', options);
  const offsetAt = (time) => Date.parse(`${format.format(time).replace(' ', 'T')}Z`) - time;
  const centre = Date.parse(moment);
  const eras = [{ from: -Infinity, offset: offsetAt(centre - 800 * DAY) }];
  for (let day = centre - 800 * DAY; day < centre + 1200 * DAY; day += DAY) {
    if (offsetAt(day + DAY) === eras.at(-1).offset) continue;
    let from = day;
    while (offsetAt(from) === eras.at(-1).offset) from += MINUTE;
    eras.push({ from, offset: offsetAt(from) });
  }
  return {
    timeZone,
    centre,
    wallAt: (time) => time + eras.findLast(({ from }) => from <= time).offset,
    /** The first instant at which the clock shows this time or a later one. */
    instantOf(wall) {
      const era = eras.find(({ offset }, at) => wall - offset < (eras[at + 1]?.from ?? Infinity));
      return Math.max(wall - era.offset, era.from);
    },
  };
}

function dateOf(wall) {
  const date = new Date(wall);
  const [year, month] = [date.getUTCFullYear(), date.getUTCMonth() + 1];
  return {
    year,
    month,
    day: date.getUTCDate(),
    weekday: date.getUTCDay(),
    monthLength: new Date(Date.UTC(year, month, 0)).getUTCDate(),
    yearDay: Math.floor((wall - Date.UTC(year, 0, 0)) / DAY),
    yearLength: (Date.UTC(year + 1, 0) - Date.UTC(year, 0)) / DAY,
  };
}

const midnight = (wall) => Math.floor(wall / DAY) * DAY;
const weekStart = (wall, first) => midnight(wall) - ((dateOf(wall).weekday - first + 7) % 7) * DAY;

/** The midnights, in wall time, of the matching days. Each field is `{ text, has }`. */
export function cronDays([, , day, month, weekday], from, to) {
  return upTo(midnight(from) - 2 * DAY, to + 2 * DAY, DAY).filter((wall) => {
    const date = dateOf(wall);
    const [byDay, byWeekday] = [day.has(date.day, date), weekday.has(date.weekday, date)];
    const either = day.text !== '*' && weekday.text !== '*';
    return month.has(date.month) && (either ? byDay || byWeekday : byDay && byWeekday);
  });
}

/** Watches the clock minute by minute. */
export function cronSlots(fields, clock, from, to) {
  const [minute, hour] = fields;
  const days = cronDays(fields, from, to);
  const matches = (wall) =>
    days.includes(midnight(wall)) &&
    hour.has(Math.floor(wall / HOUR) % 24) &&
    minute.has((wall / MINUTE) % 60);
  const realClock = minute.text.startsWith('*') || hour.text.startsWith('*');
  let seen = clock.wallAt(from - MINUTE);
  return upTo(from, to, MINUTE).filter((time) => {
    const wall = clock.wallAt(time);
    if (realClock) return matches(wall);
    let fires = false;
    for (; seen < wall; seen += MINUTE) fires ||= matches(seen + MINUTE);
    return fires;
  });
}

/** Windows are `[open, close]` in minutes from midnight. */
export function intervalSlots({ every, windows, weekdays }, clock, start, to) {
  const days = upTo(midnight(start) - 3 * DAY, to + DAY, DAY);
  const allowed = (day) => !weekdays || weekdays.includes(NAMES[dateOf(day).weekday]);
  if (!windows) {
    return upTo(start, to, every).filter((time) =>
      allowed(days.findLast((day) => clock.instantOf(day) <= time)),
    );
  }
  return days.filter(allowed).flatMap((day) =>
    windows.flatMap((window) => {
      const [open, close] = window.map((minutes) => clock.instantOf(day + minutes * MINUTE));
      return upTo(open, close, every).slice(1);
    }),
  );
}

export function calendarSlots(spec, clock, startWall, to) {
  const start = dateOf(startWall);
  const weekdays = spec.weekdays ?? (spec.repeat === 'daily' ? NAMES : [NAMES[start.weekday]]);
  const onWeekday = (day) => weekdays.includes(NAMES[new Date(day).getUTCDay()]);
  const days = upTo(midnight(startWall) - DAY, to + DAY, DAY).filter((day) => {
    const date = dateOf(day);
    const elapsed = {
      daily: () => (day - midnight(startWall)) / DAY,
      weekly: () => (weekStart(day, 1) - weekStart(startWall, 1)) / (7 * DAY),
      monthly: () => (date.year - start.year) * 12 + date.month - start.month,
      yearly: () => date.year - start.year,
    }[spec.repeat]();
    if (elapsed % (spec.interval ?? 1) !== 0) return false;
    if (spec.repeat === 'daily' || spec.repeat === 'weekly') return onWeekday(day);
    if (spec.repeat === 'yearly' && date.month !== (spec.month ?? start.month)) return false;
    if (spec.nth) {
      const month = upTo(1, date.monthLength).map((number) => day + (number - date.day) * DAY);
      return month.filter(onWeekday).at(spec.nth > 0 ? spec.nth - 1 : -1) === day;
    }
    const wanted = spec.day === -1 ? 31 : (spec.day ?? start.day);
    return date.day === Math.min(wanted, date.monthLength);
  });
  const time = spec.time ? Date.parse(`1970-01-01T${spec.time}Z`) : startWall % DAY;
  return distinct(days.map((day) => clock.instantOf(day + time)));
}

const isAt = (positions, number, length) =>
  !positions || positions.includes(number) || positions.includes(number - length - 1);

function numberedWeek(day, firstWeekday) {
  const fourth = dateOf(weekStart(day, firstWeekday) + 3 * DAY);
  const number = Math.ceil(fourth.yearDay / 7);
  const weeks = number + Math.floor((fourth.yearLength - fourth.yearDay) / 7);
  return { year: fourth.year, number, weeks };
}

/** `rule` has RFC 5545's part names, with arrays for lists. */
export function rruleSlots(rule, clock, startWall, to) {
  const { FREQ, BYMONTH, BYMONTHDAY, BYYEARDAY, BYWEEKNO, BYDAY, BYSETPOS } = rule;
  const start = dateOf(startWall);
  const firstWeekday = CODES.indexOf(rule.WKST ?? 'MO');
  const length = { MINUTELY: MINUTE, HOURLY: HOUR, DAILY: DAY }[FREQ];

  function periodOf(wall) {
    if (length) return Math.floor(wall / length);
    if (FREQ === 'WEEKLY') return Math.floor(weekStart(wall, firstWeekday) / (7 * DAY));
    if (FREQ === 'MONTHLY') return dateOf(wall).year * 12 + dateOf(wall).month;
    return (BYWEEKNO ? numberedWeek(wall, firstWeekday) : dateOf(wall)).year;
  }

  function dayFits(day) {
    const date = dateOf(day);
    const week = BYWEEKNO && numberedWeek(day, firstWeekday);
    if (week && !isAt(BYWEEKNO, week.number, week.weeks)) return false;
    if (BYMONTH && !BYMONTH.includes(date.month)) return false;
    if (!(BYDAY || BYMONTHDAY || BYYEARDAY || length)) {
      if (FREQ === 'WEEKLY' || week) return date.weekday === start.weekday;
      return (
        date.day === start.day && (FREQ === 'MONTHLY' || BYMONTH || date.month === start.month)
      );
    }
    const inMonth = FREQ === 'MONTHLY' || BYMONTH;
    const [at, of] = inMonth ? [date.day, date.monthLength] : [date.yearDay, date.yearLength];
    const names = ['', Math.ceil(at / 7), -Math.ceil((of - at + 1) / 7)].map(
      (nth) => `${nth}${CODES[date.weekday]}`,
    );
    return (
      isAt(BYMONTHDAY, date.day, date.monthLength) &&
      isAt(BYYEARDAY, date.yearDay, date.yearLength) &&
      (!BYDAY || names.some((name) => BYDAY.includes(name)))
    );
  }

  const hours = rule.BYHOUR ?? (length <= HOUR ? upTo(0, 23) : [new Date(startWall).getUTCHours()]);
  const minutes = rule.BYMINUTE ?? (length === MINUTE ? upTo(0, 59) : [(startWall / MINUTE) % 60]);
  const times = distinct(hours.flatMap((hour) => minutes.map((at) => hour * HOUR + at * MINUTE)));
  const margin = (length ? 2 : 380) * DAY;
  const periods = new Map();
  for (const day of upTo(midnight(startWall) - margin, to + margin, DAY).filter(dayFits)) {
    for (const wall of times.map((time) => day + time)) {
      const period = periodOf(wall);
      if (!periods.has(period)) periods.set(period, []);
      periods.get(period).push(wall);
    }
  }
  const walls = [...periods]
    .filter(([period]) => (period - periodOf(startWall)) % (rule.INTERVAL ?? 1) === 0)
    .flatMap(([, all]) => all.filter((_, at) => isAt(BYSETPOS, at + 1, all.length)));
  return distinct(walls.map(clock.instantOf));
}
