import { DAY, HOUR, MINUTE, SECOND } from './civil.js';
import { invalid } from './error.js';

const UNITS = [
  { size: DAY, symbol: 'd', word: 'day', spelling: /^(d|days?)$/ },
  { size: HOUR, symbol: 'h', word: 'hour', spelling: /^(h|hrs?|hours?)$/ },
  { size: MINUTE, symbol: 'm', word: 'minute', spelling: /^(m|mins?|minutes?)$/ },
  { size: SECOND, symbol: 's', word: 'second', spelling: /^(s|secs?|seconds?)$/ },
  { size: 1, symbol: 'ms', word: 'millisecond', spelling: /^(ms|msecs?|milliseconds?)$/ },
];
const READABLE_UNITS = [...UNITS, { size: 7 * DAY, spelling: /^(w|weeks?)$/ }];
const PART = /(\d+(?:\.\d+)?|\.\d+)\s*([a-z]+)(?:,?\s+(?:and\s+)?)?/gy;
const ADVICE = 'use a number of milliseconds, or text with units such as "90s", "1h30m" or "2d".';

/** Milliseconds, from a number or from text such as `'1h30m'`. Errors call the value `name`. */
export function parseDuration(value: unknown, name: string): number {
  const ms = typeof value === 'string' ? readText(value, name) : value;
  if (typeof ms !== 'number' || !(ms >= 0 && ms <= Number.MAX_SAFE_INTEGER)) {
    throw invalid(name, value, ADVICE);
  }
  return Math.round(ms);
}

function readText(value: string, name: string): number | undefined {
  const text = value.trim();
  if (text === '' || text.length > 100) return undefined;
  if (text === '0') return 0;
  if (/^[\d.]+$/.test(text)) {
    throw invalid(name, value, `it has no unit. Write, say, "${text}s" or "${text}ms".`);
  }
  if (/^[\d.]+\s*M$/.test(text)) {
    throw invalid(name, value, '"M" could be months or minutes. Write "m" for minutes.');
  }
  let total = 0;
  let read = 0;
  for (const [part, amount, word = ''] of text.toLowerCase().matchAll(PART)) {
    const unit = READABLE_UNITS.find(({ spelling }) => spelling.test(word));
    if (!unit) throw invalid(name, value, `"${word}" is not a unit. Use ms, s, m, h, d or w.`);
    total += Number(amount) * unit.size;
    read += part.length;
  }
  return read === text.length ? total : undefined;
}

/** Joins what `name` makes of each unit that the duration has some of. */
function inUnits(
  ms: number,
  separator: string,
  name: (amount: number, unit: (typeof UNITS)[number]) => string,
): string {
  let text = '';
  let rest = Math.round(ms);
  for (const unit of UNITS) {
    const amount = Math.floor(rest / unit.size);
    rest %= unit.size;
    if (amount > 0) text += (text && separator) + name(amount, unit);
  }
  return text;
}

/** Text such as `'1h30m'`, which `parseDuration` reads back exactly. */
export function formatDuration(ms: number): string {
  return inUnits(ms, '', (amount, { symbol }) => `${amount}${symbol}`) || '0s';
}

/** Such as "1 hour 30 minutes". */
export function durationInWords(ms: number): string {
  return inUnits(ms, ' ', (amount, { word }) => `${amount} ${word}${amount === 1 ? '' : 's'}`);
}

/** What follows "every": "hour", "5 minutes". */
export function periodInWords(ms: number): string {
  return durationInWords(ms).replace(/^1 (\w+)$/, '$1');
}
