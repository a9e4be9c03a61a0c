import type { Task } from '../model/task.js';
import { checkIsolated, parseAction } from './action.js';
import { fault, isPlain, nameWithId, type RawInput, withKnownKeys, withSubject } from './checks.js';
import { FIELDS } from './field-table.js';
import { parseValue, parseValues } from './field-value.js';
import { checkPaths } from './paths.js';
import { MAX_FILE_BYTES } from './text.js';

const OWN_FIELDS = [...FIELDS.task, ...FIELDS.policy];
const TASK_KEYS = [...FIELDS.action, ...OWN_FIELDS].map(({ key }) => key);
const FIELD_OF_KEY = new Map(OWN_FIELDS.map((field) => [field.key, field]));

// `enqueue` is a hot path, so a task starts as a copy of its defaults, and only the given keys are
// read. The defaults have every property, since adding one to a copy costs more than all the rest.
const DEFAULTS = { action: null, ...parseValues(OWN_FIELDS, {}) };
const URL_DEFAULTS = { action: null, ...parseValues(OWN_FIELDS, {}, 'url') };

/** Checks what `enqueue` was given. `maxBytes` limits the JSON text of the arguments. */
export function parseTask(input: unknown, root: string, maxBytes: number): Task {
  try {
    return buildTask(input, root, maxBytes);
  } catch (error) {
    throw withSubject(nameWithId('Task', (input as RawInput | null)?.id), error);
  }
}

/** What code and job documents make their tasks with. Relative paths start at `folder`. */
export function buildTask(input: unknown, folder: string, maxBytes: number): Task {
  const known = withKnownKeys(input, TASK_KEYS);
  // An instance of a class may have getters, which a loop over its keys would miss.
  const given = isPlain(input) ? known : Object.fromEntries(TASK_KEYS.map((k) => [k, known[k]]));
  const task: Record<string, unknown> = { ...(given.url === undefined ? DEFAULTS : URL_DEFAULTS) };
  for (const key in given) {
    const field = FIELD_OF_KEY.get(key);
    if (key !== 'args') checkLength(given[key], key);
    if (!field || given[key] === undefined) continue;
    const parsed = parseValue(field, given[key], maxBytes);
    if (field.storedAs) task[field.storedAs] = parsed;
  }
  const action = parseAction(given, folder);
  checkPaths(action);
  if (task.isolate) checkIsolated(action);
  task.action = action;
  if ((task.debounce ?? task.maxWait) !== null) checkDebounce(task as unknown as Task);
  return task as unknown as Task;
}

function checkDebounce({ id, debounce, runAt }: Task): void {
  if (debounce === null) throw fault('maxWait', 'needs debounce.');
  if (id === null)
    throw fault('debounce', 'needs an id, by which the enqueues of one task are known.');
  if (runAt > 0) throw fault('debounce', 'cannot go with runAt.');
}

/** No text may be longer than a job document can hold. */
function checkLength(value: unknown, key: string): void {
  if (typeof value !== 'string' || Buffer.byteLength(value) <= MAX_FILE_BYTES) return;
  throw fault(key, 'is over the limit of 10 MB. Store the data elsewhere.');
}
