import { show } from '../schedule/error.js';
import { FieldError, fault, isPlain, kindOf, type RawInput } from './checks.js';

export const MAX_TASK_BYTES = 1024 * 1024;
const MAX_DEPTH = 100;
/** The most bytes that JSON spends on a number or on one character, per character counted. */
const MAX_GROWTH = 25;

export const overLimit = (maxBytes: number): string =>
  `is over the limit of ${maxBytes} bytes as JSON. Store the data elsewhere and pass its key.`;

/** A copy of a JSON value, so that the caller's later changes do not reach the task. */
export function copyArgs(args: unknown, maxBytes: number): unknown {
  const parents: object[] = [];
  const path: (string | number)[] = [];
  const refuse = (reason: string) => new FieldError('args', `${pathInWords(path)} ${reason}.`);
  /** Never more than the length of the JSON text. */
  let counted = 0;

  function copy(value: unknown): unknown {
    counted += typeof value === 'string' ? value.length + 2 : 1;
    if (counted > maxBytes) throw fault('args', overLimit(maxBytes));
    if (typeof value === 'string' || typeof value === 'boolean' || value === null) return value;
    // Adding 0 turns -0 into the 0 that would come back from the store.
    if (Number.isFinite(value)) return (value as number) + 0;
    const isList = Array.isArray(value);
    if (!isList && !isPlain(value)) {
      const kind = typeof value === 'number' ? value : kindOf(value);
      throw refuse(`is ${kind}, which JSON cannot hold. Pass plain data instead`);
    }
    if (parents.includes(value)) throw refuse('is a cycle, which JSON cannot hold');
    if (parents.push(value) > MAX_DEPTH)
      throw refuse(`is nested more than ${MAX_DEPTH} levels deep`);
    const result = isList ? Array.from(value, copyAt) : copyObject(value);
    parents.pop();
    return result;
  }

  function copyObject(object: RawInput): object {
    const keys = Object.keys(object).filter((key) => object[key] !== undefined);
    for (const key of keys) counted += key.length + 3;
    return Object.fromEntries(keys.map((key) => [key, copyAt(object[key], key)]));
  }

  function copyAt(value: unknown, key: string | number): unknown {
    path.push(key);
    const result = copy(value);
    path.pop();
    return result;
  }

  const result = copy(args);
  const mayExceed = counted * MAX_GROWTH > maxBytes;
  if (!mayExceed || Buffer.byteLength(JSON.stringify(result)) <= maxBytes) return result;
  throw fault('args', overLimit(maxBytes));
}

function pathInWords(path: (string | number)[]): string {
  const steps = path.map((key) =>
    /^[a-z_$][\w$]{0,79}$/i.test(String(key)) ? `.${key}` : `[${show(key)}]`,
  );
  return `args${steps.slice(0, 12).join('')}${steps.length > 12 ? '...' : ''}`;
}
