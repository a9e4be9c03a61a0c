// rrule-temporal drops or clamps parts that it cannot use, which would change a schedule in
// silence. So each part is checked here, and the library gets only a rule that RFC 5545 allows.
import { didYouMean } from '../model/spelling.js';
import { resolveBounds, withinBounds } from './bounds.js';
import { sortedSet } from './civil.js';
import { invalid, show } from './error.js';
import { normalizeMoment } from './moment.js';
import { recurrence } from './recurrence.js';
import { DAY_CODES, FREQUENCIES, PERIOD_SECONDS, type Rule } from './rule.js';
import { MAX_INTERVAL } from './spec.js';
import type { RruleSpec, Schedule } from './types.js';
import { type Zone, zoneNamed } from './zone.js';

const LISTS = {
  BYSECOND: ['bySecond', 0, 59],
  BYMINUTE: ['byMinute', 0, 59],
  BYHOUR: ['byHour', 0, 23],
  BYMONTH: ['byMonth', 1, 12],
  BYMONTHDAY: ['byMonthDay', -31, 31],
  BYYEARDAY: ['byYearDay', -366, 366],
  BYWEEKNO: ['byWeekNo', -53, 53],
  BYSETPOS: ['bySetPos', -366, 366],
} as const;
const PARTS = ['FREQ', 'INTERVAL', 'COUNT', 'UNTIL', 'WKST', 'BYDAY', ...Object.keys(LISTS)];
const DTSTART = /^DTSTART(?:;VALUE=DATE(?:-TIME)?|;TZID="?([^:;"]+)"?)*[:=](\w+)$/i;
const MAX_TIMES_TO_PICK_FROM = 48;

const refuse = (part: string, advice: string) => invalid('rrule', part, advice);

export function compileRrule(spec: RruleSpec, jobZone: Zone, anchor: number): Schedule {
  const { rule, bounds: written, timezone } = parseRrule(spec);
  const zone = timezone ? zoneNamed(timezone) : jobZone;
  const bounds = resolveBounds(written, zone, anchor);
  return withinBounds(recurrence(rule, bounds, zone), bounds, () =>
    refuse(spec.rrule, 'it never fires, as no time from its start fits all its parts.'),
  );
}

/** Takes a normalized schedule. DTSTART, UNTIL and COUNT join its bounds, and DTSTART gives the zone. */
export function parseRrule({ rrule, ...given }: RruleSpec) {
  const lines = rrule.split('\n');
  const startLine = lines.find((line) => DTSTART.test(line));
  const [ruleLine = '', extra] = lines.filter((line) => line !== startLine);
  if (extra !== undefined) {
    throw refuse(rrule, 'give one RRULE and at most one DTSTART, with no EXDATE or RDATE.');
  }
  const parts = splitParts(ruleLine);
  const rule = readRule(parts, ruleLine);
  checkCombination(rule, ruleLine);

  const [, tzid, dtstart] = DTSTART.exec(startLine ?? '') ?? [];
  const inRule = {
    start: dtstart && readMoment('DTSTART', dtstart),
    end: parts.has('UNTIL') ? readMoment('UNTIL', parts.get('UNTIL') as string) : undefined,
    count: readNumber(parts, 'COUNT', Number.MAX_SAFE_INTEGER),
  };
  for (const key of ['start', 'end', 'count'] as const) {
    if (given[key] && inRule[key]) throw invalid(key, given[key], 'the rrule already has one.');
  }
  const timezone = tzid ?? (inRule.start?.endsWith('Z') ? 'UTC' : undefined);
  return { rule, bounds: { ...inRule, ...given }, timezone };
}

function splitParts(line: string): Map<string, string> {
  const parts = new Map<string, string>();
  for (const part of line.split(';').filter(Boolean)) {
    const [, name = part, value] = /^([^=]*)=(.+)$/.exec(part) ?? [];
    if (value === undefined) throw refuse(part, 'write each part as NAME=VALUE.');
    if (!PARTS.includes(name)) {
      throw refuse(part, `${show(name)} is not a part of a rule.${didYouMean(name, PARTS)}`);
    }
    if (parts.has(name)) throw refuse(part, `${name} is given twice.`);
    parts.set(name, value);
  }
  return parts;
}

function readRule(parts: Map<string, string>, line: string): Rule {
  const freq = FREQUENCIES.find((name) => name === parts.get('FREQ'));
  if (!freq) throw refuse(line, `FREQ must be one of ${FREQUENCIES.join(', ')}.`);
  const wkst = parts.get('WKST');
  if (wkst && !DAY_CODES.includes(wkst)) throw refuse(`WKST=${wkst}`, `use one of ${DAY_CODES}.`);
  const rule: Rule = { freq, interval: readNumber(parts, 'INTERVAL', MAX_INTERVAL) ?? 1, wkst };

  for (const [name, [key, min, max]] of Object.entries(LISTS)) {
    const values = parts.get(name)?.split(',').map(toInteger);
    if (values?.some((value) => !(value >= min && value <= max) || (min < 0 && value === 0))) {
      const advice = `use whole numbers from ${min} to ${max}${min < 0 ? ', other than 0' : ''}.`;
      throw refuse(`${name}=${parts.get(name)}`, advice);
    }
    if (values) rule[key] = sortedSet(values);
  }
  const days = parts.get('BYDAY')?.split(',');
  if (days) rule.byDay = [...new Set(days.map(readDay))];
  return rule;
}

const toInteger = (text: string) => (/^[+-]?\d+$/.test(text) ? Number(text) : Number.NaN);

function readNumber(parts: Map<string, string>, name: string, max: number): number | undefined {
  const text = parts.get(name);
  if (text === undefined) return undefined;
  if (toInteger(text) >= 1 && toInteger(text) <= max) return toInteger(text);
  throw refuse(`${name}=${text}`, `use a whole number from 1 to ${max}.`);
}

function readDay(text: string): string {
  const code = text.slice(-2);
  if (DAY_CODES.includes(text)) return text;
  const nth = toInteger(text.slice(0, -2));
  if (DAY_CODES.includes(code) && nth !== 0 && Math.abs(nth) <= 53) return `${nth}${code}`;
  throw refuse(`BYDAY=${text}`, `use ${DAY_CODES.join(', ')}, or a form such as 3WE or -1FR.`);
}

function readMoment(name: string, text: string): string {
  const iso = text
    .replace(/^(\d{4})(\d\d)(\d\d)/, '$1-$2-$3')
    .replace(/T(\d\d)(\d\d)(\d\d)/i, 'T$1:$2:$3');
  try {
    return normalizeMoment(iso, name);
  } catch {
    throw refuse(`${name}=${text}`, 'use a real date, as in 20270214 or 20270214T183000Z.');
  }
}

function checkCombination(rule: Rule, line: string): void {
  const { freq, byHour, byMinute, bySecond } = rule;
  const numbered = rule.byDay?.some((day) => day.length > 2);
  if (numbered && ((freq !== 'MONTHLY' && freq !== 'YEARLY') || rule.byWeekNo)) {
    throw refuse(line, 'a numbered BYDAY needs FREQ=MONTHLY, or FREQ=YEARLY without BYWEEKNO.');
  }
  if (rule.byWeekNo && freq !== 'YEARLY') throw refuse(line, 'BYWEEKNO needs FREQ=YEARLY.');
  if (rule.byMonthDay && freq === 'WEEKLY') {
    throw refuse(line, 'BYMONTHDAY does not go with FREQ=WEEKLY.');
  }
  if (rule.byYearDay && ['DAILY', 'WEEKLY', 'MONTHLY'].includes(freq)) {
    throw refuse(line, `BYYEARDAY does not go with FREQ=${freq}.`);
  }
  const times = (byHour?.length ?? 1) * (byMinute?.length ?? 1) * (bySecond?.length ?? 1);
  if (rule.bySetPos && !(freq in PERIOD_SECONDS) && times > MAX_TIMES_TO_PICK_FROM) {
    throw refuse(line, `BYSETPOS can pick among ${MAX_TIMES_TO_PICK_FROM} times a day at most.`);
  }
}
