import { types } from 'node:util';
import type { Task } from '../model/task.js';
import { ACTION_KEYS, parseAction } from './action.js';
import {
  about,
  FieldError,
  type Fields,
  flag,
  identifier,
  knownFields,
  quote,
  text,
  wrong,
} from './fields.js';
import { checkPaths } from './paths.js';
import { POLICY_KEYS, parsePolicy } from './policy.js';
import { copyArgs } from './task-args.js';

export const MAX_TASK_BYTES = 1024 * 1024;

/** As much as a job document can hold. */
const MAX_TEXT_BYTES = 10 * 1024 * 1024;
const LONG_TEXTS = ['script', 'body', 'description', 'url', 'command'];

const TASK_KEYS = new Set([
  ...POLICY_KEYS,
  ...ACTION_KEYS,
  'id',
  'args',
  'group',
  'description',
  'runAt',
  'wait',
]);

/** Checks what `enqueue` was given. `maxBytes` limits the JSON text of the arguments. */
export function parseTask(input: unknown, root: string, maxBytes: number): Task {
  try {
    return buildTask(input, root, maxBytes);
  } catch (error) {
    const id = (input as Fields | null)?.id;
    throw about(typeof id === 'string' ? `Task ${quote(id)}` : 'Task', error);
  }
}

/** What code and job documents make their tasks with. Relative paths start at `folder`. */
export function buildTask(input: unknown, folder: string, maxBytes: number): Task {
  const fields = knownFields(input, TASK_KEYS);
  const { id, group, description, runAt, args } = fields;
  for (const key of LONG_TEXTS) checkLength(fields[key], key);
  flag(fields.wait, 'wait', false);
  const action = parseAction(fields, folder) as Task['action'];
  checkPaths(action);
  const policy = parsePolicy(fields, action);
  const task: Task = {
    id: id == null ? null : identifier(id, 'id'),
    action,
    group: group == null ? null : identifier(group, 'group'),
    description: description === undefined ? '' : text(description, 'description'),
    runAt: runAt === undefined ? 0 : parseRunAt(runAt),
    // Spelled out, because a spread would cost as much as all the rest.
    timeout: policy.timeout,
    retries: policy.retries,
    retryDelay: policy.retryDelay,
    retryInterrupted: policy.retryInterrupted,
    isolate: policy.isolate,
    priority: policy.priority,
  };
  if (args !== undefined) task.args = copyArgs(args, maxBytes);
  return task;
}

function checkLength(value: unknown, key: string): void {
  if (typeof value !== 'string' || Buffer.byteLength(value) <= MAX_TEXT_BYTES) return;
  throw new FieldError(key, `${key} is over the limit of 10 MB. Store the data elsewhere.`);
}

function parseRunAt(value: unknown): number {
  if (types.isDate(value) && !Number.isNaN(value.getTime())) return Math.max(0, value.getTime());
  throw wrong('runAt', 'a valid Date', value);
}
