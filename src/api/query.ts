import { types } from 'node:util';
import { isPlain } from '../definitions/checks.js';
import { checkRecord } from '../model/record.js';
import { RUN_STATUSES } from '../model/run.js';
import { checkKeys } from '../model/spelling.js';
import type { Paging } from './types.js';

const CHOICES: Record<string, readonly unknown[]> = {
  status: RUN_STATUSES,
  state: ['waiting', 'running', 'failed', 'spilled'],
  type: ['handler', 'url', 'command', 'script', 'module'],
};

const unknownFilter = (name: string, hint: string) =>
  new TypeError(`Unknown filter "${name}".${hint}`);

function checkValue(name: string, value: unknown): void {
  const refuse = (wanted: string) => {
    throw new TypeError(`"${name}" must be ${wanted}`);
  };
  const choices = CHOICES[name];
  if (name === 'limit' || name === 'offset') {
    const isWhole = Number.isInteger(value) || value === Infinity;
    if (!isWhole || (value as number) < 0) refuse('a whole number, 0 or more');
  } else if (name === 'since' || name === 'until') {
    if (!types.isDate(value) || Number.isNaN(value.getTime())) refuse('a valid Date');
  } else if (choices) {
    const values = name === 'status' && Array.isArray(value) ? [...value] : [value];
    if (!values.every((each) => choices.includes(each))) refuse(`one of ${choices.join(', ')}`);
  } else if (typeof value !== 'string' && !(name === 'jobId' && value === null)) refuse('text');
}

/** Checks the names and values of a filter that has no `limit` or `offset`. */
export function checkFilterValues<Filter extends object>(
  filter: Filter,
  names: readonly string[],
): Filter {
  checkRecord(filter, 'A query is an object');
  checkKeys(filter, names, unknownFilter);
  for (const [name, value] of Object.entries(filter))
    if (value !== undefined) checkValue(name, value);
  return filter;
}

/** A mistyped filter would otherwise give a list that looks right and is not. */
export function checkQuery<Query extends Paging>(
  query: Query,
  filters: readonly string[],
  defaultLimit: number,
): Query & Required<Paging> {
  checkFilterValues(query, [...filters, 'limit', 'offset']);
  const most = 2 ** 31 - 1;
  const { limit = defaultLimit, offset = 0 } = query;
  return { ...query, limit: Math.min(limit, most), offset: Math.min(offset, most) };
}

/** For a call that changes tasks. A value that is undefined by mistake must not make it take all. */
export function checkFilterForChange<Filter extends object>(
  filter: Filter,
  names: readonly string[],
  caller: string,
): Filter {
  const expected = `${caller} takes a filter by ${names.join(', ')}, or {} for all`;
  checkRecord(filter, expected);
  // An instance of a class may keep its content where no filter is looked for.
  if (!isPlain(filter) && names.every((name) => !(name in filter))) throw new TypeError(expected);
  checkFilterValues(filter, names);
  const [unset] = Object.entries(filter).find(([, value]) => value === undefined) ?? [];
  if (unset)
    throw new TypeError(`The filter "${unset}" of ${caller} is undefined. Set it, or leave it out`);
  return filter;
}
