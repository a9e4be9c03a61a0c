import { FieldError, isPlain, kindOf, quote, type RawInput } from './checks.js';

export const MAX_TASK_BYTES = 1024 * 1024;
const MAX_DEPTH = 100;
/** The most bytes that JSON spends on a number or on one character, per character counted. */
const MAX_GROWTH = 25;

class BadValue {
  /** The keys that lead to it, innermost first. They are added as the error passes upward. */
  readonly path: (string | number)[] = [];
  constructor(readonly reason: string) {}
}

interface Walk {
  /** The bytes that are left, by a count that never exceeds the length of the JSON text. */
  room: number;
  parents: object[];
}

/** A copy of a JSON value, so that the caller's later changes do not reach the task. */
export function copyArgs(args: unknown, maxBytes: number): unknown {
  const walk: Walk = { room: maxBytes, parents: [] };
  try {
    const result = copy(args, walk);
    const mayExceed = (maxBytes - walk.room) * MAX_GROWTH > maxBytes;
    if (!mayExceed || Buffer.byteLength(JSON.stringify(result)) <= maxBytes) return result;
  } catch (error) {
    if (!(error instanceof BadValue)) throw error;
    if (walk.room >= 0) throw new FieldError('args', `${pathOf(error)} ${error.reason}.`);
  }
  throw new FieldError(
    'args',
    `args is over the limit of ${maxBytes} bytes as JSON. Store the data elsewhere and pass its key.`,
  );
}

function pathOf({ path }: BadValue): string {
  const steps = path.reverse().map((key) => {
    if (typeof key === 'number') return `[${key}]`;
    return /^[a-z_$][\w$]{0,79}$/i.test(key) ? `.${key}` : `[${quote(key)}]`;
  });
  return `args${steps.slice(0, 12).join('')}${steps.length > 12 ? '...' : ''}`;
}

function copy(value: unknown, walk: Walk): unknown {
  walk.room -= typeof value === 'string' ? value.length + 2 : 1;
  if (walk.room < 0) throw new BadValue('is too big');
  if (typeof value === 'string' || typeof value === 'boolean' || value === null) return value;
  // Adding 0 turns -0 into the 0 that would come back from the store.
  if (Number.isFinite(value)) return (value as number) + 0;
  const isList = Array.isArray(value);
  if (!isList && !isPlain(value)) {
    const kind = typeof value === 'number' ? value : kindOf(value);
    throw new BadValue(`is ${kind}, which JSON cannot hold. Pass plain data instead`);
  }
  if (walk.parents.includes(value)) throw new BadValue('is a cycle, which JSON cannot hold');
  if (walk.parents.push(value) > MAX_DEPTH) {
    throw new BadValue(`is nested more than ${MAX_DEPTH} levels deep`);
  }
  const result = isList ? copyList(value, walk) : copyObject(value, walk);
  walk.parents.pop();
  return result;
}

function copyList(list: unknown[], walk: Walk): unknown[] {
  const result: unknown[] = [];
  for (let index = 0; index < list.length; index++) result.push(copyAt(index, list[index], walk));
  return result;
}

function copyObject(object: RawInput, walk: Walk): object {
  let result: Record<string, unknown> = {};
  for (const key of Object.keys(object)) {
    const given = object[key];
    if (given === undefined) continue;
    walk.room -= key.length + 3;
    const value = copyAt(key, given, walk);
    // Assigning to __proto__ would set the prototype, where a computed key makes a property.
    if (key === '__proto__') result = { ...result, [key]: value };
    else result[key] = value;
  }
  return result;
}

function copyAt(key: string | number, value: unknown, walk: Walk): unknown {
  try {
    return copy(value, walk);
  } catch (error) {
    if (error instanceof BadValue) error.path.push(key);
    throw error;
  }
}
