import type { Action } from '../model/action.js';
import type { CatchUp, Descriptions, JobSettings, Priority, RunPolicy } from '../model/job.js';
import { parseDuration } from '../schedule/duration.js';
import { FieldError, type Fields, flag, isPlain, text, wholeNumber, wrong } from './fields.js';

export const PRIORITIES = ['low', 'medium', 'high', 'urgent'];
export const POLICY_KEYS = [
  'timeout',
  'retries',
  'retryDelay',
  'retryInterrupted',
  'isolate',
  'priority',
] as const;
export const SETTINGS_KEYS = [
  ...POLICY_KEYS,
  'schedule',
  'timezone',
  'description',
  'catchUp',
  'maxCatchUp',
] as const;

/** How a run of `action` is carried out, with defaults filled in. */
export function parsePolicy(input: Fields, action: Action): RunPolicy {
  const { timeout, retries, retryDelay, priority } = input;
  const isolate = flag(input.isolate, 'isolate', false);
  if (isolate) checkIsolated(action);
  const usualTimeout = action.type === 'url' ? 30_000 : 3_600_000;
  return {
    timeout: timeout === undefined ? usualTimeout : parseTimeout(timeout),
    retries: retries === undefined ? 0 : wholeNumber(retries, 'retries', 0),
    retryDelay: retryDelay === undefined ? 60_000 : parseDuration(retryDelay, 'retryDelay'),
    retryInterrupted: flag(input.retryInterrupted, 'retryInterrupted', true),
    isolate,
    priority: priority === undefined ? 2 : parsePriority(priority),
  };
}

/** All of a job's settings but its schedule. */
export function parseSettings(input: Fields, action: Action): Omit<JobSettings, 'schedule'> {
  const { timezone, maxCatchUp } = input;
  return {
    timezone: timezone == null ? null : text(timezone, 'timezone'),
    descriptions: parseDescriptions(input.description),
    catchUp: parseCatchUp(input.catchUp),
    maxCatchUp: maxCatchUp == null ? null : wholeNumber(maxCatchUp, 'maxCatchUp', 1),
    ...parsePolicy(input, action),
  };
}

export function checkIsolated({ type }: Action): void {
  if (type !== 'function' && type !== 'handler') return;
  throw new FieldError(
    'isolate',
    `isolate needs a module: a ${type} cannot leave the site's process. Move it to a file of its own, or drop isolate.`,
  );
}

function parseTimeout(value: unknown): number {
  const timeout = parseDuration(value, 'timeout');
  if (timeout > 0) return timeout;
  throw wrong('timeout', 'longer than 0', value);
}

function parsePriority(value: unknown): Priority {
  const rank = typeof value === 'string' ? PRIORITIES.indexOf(value.toLowerCase()) + 1 : value;
  if (rank === 1 || rank === 2 || rank === 3 || rank === 4) return rank;
  throw wrong('priority', 'low, medium, high, urgent or 1 to 4', value);
}

function parseCatchUp(value: unknown = 'once'): CatchUp {
  if (value === 'once' || value === 'all' || value === 'skip') return value;
  throw wrong('catchUp', '"once", "all" or "skip"', value);
}

function parseDescriptions(value: unknown = ''): Descriptions {
  if (typeof value === 'string') return value === '' ? {} : { '': value };
  if (!isPlain(value)) throw wrong('description', 'a string, or strings by language', value);
  return Object.fromEntries(
    Object.entries(value).map(([language, words]) => [language, text(words, 'description')]),
  );
}
