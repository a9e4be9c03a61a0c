import type { Task } from '../model/task.js';
import { parseAction } from './action.js';
import { about, FieldError, isPlain, quote, type RawInput, withKnownKeys } from './checks.js';
import { FIELDS } from './field-table.js';
import { parseValue, parseValues, rulesOf } from './field-value.js';
import { checkPaths } from './paths.js';
import { checkIsolated } from './policy.js';

export { MAX_TASK_BYTES } from './task-args.js';

/** As much as a job document can hold. */
const MAX_TEXT_BYTES = 10 * 1024 * 1024;

const OWN_FIELDS = [...FIELDS.task, ...FIELDS.policy];
const TASK_KEYS = [...FIELDS.action, ...OWN_FIELDS].map(({ key }) => key);
/** Null for the keys of an action, which are checked together. */
const FIELD_OF_KEY = new Map([
  ...FIELDS.action.map(({ key }) => [key, null] as const),
  ...OWN_FIELDS.map((field) => [field.key, rulesOf(field)] as const),
]);

// `enqueue` is a hot path, so a task starts as a copy of its defaults, and only the given keys are
// read. The defaults have every property, since adding one to a copy costs more than all the rest.
const DEFAULTS = { action: null, ...parseValues(OWN_FIELDS, {}) };
const URL_DEFAULTS = { action: null, ...parseValues(OWN_FIELDS, {}, 'url') };

/** Checks what `enqueue` was given. `maxBytes` limits the JSON text of the arguments. */
export function parseTask(input: unknown, root: string, maxBytes: number): Task {
  try {
    return buildTask(input, root, maxBytes);
  } catch (error) {
    const id = (input as RawInput | null)?.id;
    throw about(typeof id === 'string' ? `Task ${quote(id)}` : 'Task', error);
  }
}

/** What code and job documents make their tasks with. Relative paths start at `folder`. */
export function buildTask(input: unknown, folder: string, maxBytes: number): Task {
  const given = isPlain(input) ? input : plainCopy(withKnownKeys(input, TASK_KEYS));
  const task: Record<string, unknown> = { ...(given.url === undefined ? DEFAULTS : URL_DEFAULTS) };
  for (const key in given) {
    const field = FIELD_OF_KEY.get(key);
    // This throws, with the likely spelling.
    if (field === undefined) withKnownKeys(given, TASK_KEYS);
    const value = given[key];
    if (typeof value === 'string' && key !== 'args') checkLength(value, key);
    if (!field || value === undefined) continue;
    const parsed = parseValue(field, value, maxBytes);
    if (field.storedAs) task[field.storedAs] = parsed;
  }
  const action = parseAction(given, folder);
  checkPaths(action);
  if (task.isolate) checkIsolated(action);
  task.action = action;
  return task as unknown as Task;
}

/** An instance of a class may have getters, which a loop over its keys would miss. */
function plainCopy(instance: RawInput): RawInput {
  return Object.fromEntries(TASK_KEYS.map((key) => [key, instance[key]]));
}

function checkLength(text: string, key: string): void {
  // No character takes more than three bytes for each unit of length.
  if (text.length * 3 <= MAX_TEXT_BYTES || Buffer.byteLength(text) <= MAX_TEXT_BYTES) return;
  throw new FieldError(key, `${key} is over the limit of 10 MB. Store the data elsewhere.`);
}
