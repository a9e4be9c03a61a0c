import { FieldError, isPlain, kindOf, quote } from './fields.js';

const MAX_DEPTH = 100;
/** The most bytes that JSON spends on a number or on one character, per character counted. */
const MAX_GROWTH = 25;

class Refusal {
  /** Filled on the way out, so that good arguments pay nothing for it. */
  readonly path: (string | number)[] = [];
  constructor(readonly reason: string) {}
}

interface Walk {
  /** Goes down by no more than the JSON text would take. */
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
    if (!(error instanceof Refusal)) throw error;
    if (walk.room >= 0) throw new FieldError('args', `${pathOf(error)} ${error.reason}.`);
  }
  throw new FieldError(
    'args',
    `args is over the limit of ${maxBytes} bytes as JSON. Store the data elsewhere and pass its key.`,
  );
}

function pathOf({ path }: Refusal): string {
  const steps = path.reverse().map((key) => {
    if (typeof key === 'number') return `[${key}]`;
    return /^[a-z_$][\w$]{0,79}$/i.test(key) ? `.${key}` : `[${quote(key)}]`;
  });
  return `args${steps.slice(0, 12).join('')}${steps.length > 12 ? '...' : ''}`;
}

function copy(value: unknown, walk: Walk): unknown {
  walk.room -= typeof value === 'string' ? value.length + 2 : 1;
  if (walk.room < 0) throw new Refusal('is too big');
  if (typeof value === 'string' || typeof value === 'boolean' || value === null) return value;
  // Adding 0 turns -0 into the 0 that would come back from the store.
  if (Number.isFinite(value)) return (value as number) + 0;
  const isList = Array.isArray(value);
  if (!isList && !isPlain(value)) {
    const kind = typeof value === 'number' ? value : kindOf(value);
    throw new Refusal(`is ${kind}, which JSON cannot hold. Pass plain data instead`);
  }
  if (walk.parents.includes(value)) throw new Refusal('is a cycle, which JSON cannot hold');
  if (walk.parents.push(value) > MAX_DEPTH) {
    throw new Refusal(`is nested more than ${MAX_DEPTH} levels deep`);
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

function copyObject(object: Readonly<Record<string, unknown>>, walk: Walk): object {
  const result: Record<string, unknown> = {};
  for (const key of Object.keys(object)) {
    const given = object[key];
    if (given === undefined) continue;
    walk.room -= key.length + 3;
    const value = copyAt(key, given, walk);
    if (key !== '__proto__') result[key] = value;
    else
      Object.defineProperty(result, key, {
        value,
        enumerable: true,
        writable: true,
        configurable: true,
      });
  }
  return result;
}

function copyAt(key: string | number, value: unknown, walk: Walk): unknown {
  try {
    return copy(value, walk);
  } catch (error) {
    if (error instanceof Refusal) error.path.push(key);
    throw error;
  }
}
