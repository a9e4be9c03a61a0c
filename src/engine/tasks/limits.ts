import type { HandlerLimit } from '../../model/task.js';
import { parseDuration } from '../../schedule/duration.js';
import type { Limit, Rate } from '../../store/contract.js';
import { kindOfHandler } from './records.js';

/** The `limits` option, by kind of task. `isRealClock` is false if the site has a clock of its own. */
export function parseLimits(
  option: Readonly<Record<string, HandlerLimit | undefined>>,
  isRealClock: boolean,
): Record<string, Limit> {
  const limits = Object.entries(option).flatMap(([name, { concurrency, rate } = {}]) => {
    const limit: Limit = {
      ...(concurrency !== undefined && { concurrency }),
      ...(rate !== undefined && { rate: parseRate(rate, isRealClock) }),
    };
    return Object.keys(limit).length > 0 ? [[kindOfHandler(name), limit] as const] : [];
  });
  return Object.fromEntries(limits);
}

/** The option's rates by kind of task, as they were written. */
export function ratesOf(option: Readonly<Record<string, HandlerLimit | undefined>>) {
  const rates = Object.entries(option).flatMap(([name, { rate } = {}]) =>
    rate === undefined ? [] : [[kindOfHandler(name), rate] as const],
  );
  return Object.fromEntries(rates);
}

function parseRate(text: string, isRealClock: boolean): Rate {
  const [count = '', period = ''] = text.split('/').map((part) => part.trim());
  const window = parseDuration(/^[a-z]/.test(period) ? `1${period}` : period, 'rate');
  // A start is counted when it is claimed, and its code begins a moment later.
  const margin = Math.min(Math.max(50, window / 100), window / 4, 5000);
  return {
    count: Number(count),
    window: Math.max(1, window + (isRealClock ? Math.round(margin) : 0)),
  };
}
