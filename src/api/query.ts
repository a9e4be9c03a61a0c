import { RUN_STATUSES } from '../model/run.js';
import { checkKeys } from '../model/spelling.js';
import type { Paging } from './types.js';

const CHOICES: Record<string, readonly unknown[]> = {
  status: RUN_STATUSES,
  state: ['waiting', 'running', 'failed', 'spilled'],
};

/** A mistyped filter would otherwise give a list that looks right and is not. */
export function checkQuery<Query extends Paging>(
  query: Query,
  filters: readonly string[],
  defaultLimit: number,
): Query & Required<Paging> {
  if (typeof query !== 'object' || query === null) throw new TypeError('A query is an object');
  const names = [...filters, 'limit', 'offset'];
  checkKeys(query, names, (name, hint) => new TypeError(`Unknown filter "${name}".${hint}`));
  for (const [name, value] of Object.entries(query)) {
    if (value === undefined || (name === 'jobId' && value === null)) continue;
    const choices = CHOICES[name];
    if (!filters.includes(name)) {
      const isCount = (Number.isInteger(value) || value === Infinity) && value >= 0;
      if (!isCount) throw new TypeError(`"${name}" must be a whole number, 0 or more`);
    } else if (choices ? !choices.includes(value) : typeof value !== 'string') {
      throw new TypeError(`"${name}" must be ${choices ? `one of ${choices.join(', ')}` : 'text'}`);
    }
  }
  const most = 2 ** 31 - 1;
  const { limit = defaultLimit, offset = 0 } = query;
  return { ...query, limit: Math.min(limit, most), offset: Math.min(offset, most) };
}

/** For a call that changes tasks. A value that is undefined by mistake must not make it take all. */
export function checkFilter<Filter extends object>(
  filter: Filter,
  names: readonly string[],
  caller: string,
): Filter {
  if (typeof filter !== 'object' || filter === null)
    throw new TypeError(`${caller} takes a filter by ${names.join(', ')}, or {} for all`);
  checkKeys(filter, names, (name, hint) => new TypeError(`Unknown filter "${name}".${hint}`));
  const [unset] = Object.entries(filter).find(([, value]) => value === undefined) ?? [];
  if (unset)
    throw new TypeError(`The filter "${unset}" of ${caller} is undefined. Set it, or leave it out`);
  checkQuery(filter, names, 0);
  return filter;
}
