/**
 * A copy of a JSON value, as it would come back from a store. It throws for what JSON would change
 * or drop, such as a Date, and says where that is, starting with `name`. It is also sent to child
 * processes as text, so it uses nothing from outside itself and names no inner function.
 */
export function copyJson(whole: unknown, name: string, maxBytes: number): unknown {
  const MAX_DEPTH = 100;
  /** The most bytes that JSON spends on a number or on one character, per character counted. */
  const MAX_GROWTH = 25;
  const parents: object[] = [];
  const path: (string | number)[] = [];
  /** Never more than the length of the JSON text. */
  let counted = 0;

  const walk = {
    copy(value: unknown): unknown {
      counted += typeof value === 'string' ? value.length + 2 : 1;
      if (counted > maxBytes) throw walk.overLimit();
      if (typeof value === 'string' || typeof value === 'boolean' || value === null) return value;
      // Adding 0 turns -0 into the 0 that would come back from the store.
      if (Number.isFinite(value)) return (value as number) + 0;
      const kind = walk.kindIfNotJson(value);
      if (kind) throw walk.refuse(`is ${kind}, which JSON cannot hold. Pass plain data instead`);
      const object = value as Record<string, unknown>;
      if (parents.includes(object)) throw walk.refuse('is a cycle, which JSON cannot hold');
      if (parents.push(object) > MAX_DEPTH)
        throw walk.refuse(`is nested more than ${MAX_DEPTH} levels deep`);
      const result = Array.isArray(value) ? Array.from(value, walk.copyAt) : walk.fields(object);
      parents.pop();
      return result;
    },

    fields(object: Record<string, unknown>): object {
      const result: Record<string, unknown> = {};
      for (const key of Object.keys(object)) {
        const field = object[key];
        if (field === undefined) continue;
        counted += key.length + 3;
        const value = walk.copyAt(field, key);
        // Assigning to this one name would set the prototype.
        if (key === '__proto__')
          Object.defineProperty(result, key, {
            value,
            enumerable: true,
            writable: true,
            configurable: true,
          });
        else result[key] = value;
      }
      return result;
    },

    copyAt(value: unknown, key: string | number): unknown {
      path.push(key);
      const result = walk.copy(value);
      path.pop();
      return result;
    },

    kindIfNotJson(value: unknown): string | null {
      if (typeof value === 'number' || value === undefined) return String(value);
      if (typeof value !== 'object') return `a ${typeof value}`;
      const prototype = Object.getPrototypeOf(value);
      if (prototype === Object.prototype || prototype === null || Array.isArray(value)) return null;
      // A plain object from another realm, which is what a test runner's sandbox makes.
      if (!Object.getPrototypeOf(prototype) && Object.hasOwn(prototype, 'hasOwnProperty'))
        return null;
      const className = prototype.constructor?.name;
      return className ? `an instance of ${className}` : 'an object';
    },

    refuse(reason: string): Error {
      const steps = path.slice(0, 12).map((key) => {
        if (/^[a-z_$][\w$]{0,79}$/i.test(String(key))) return `.${key}`;
        const isLong = typeof key === 'string' && key.length > 80;
        return `[${JSON.stringify(isLong ? `${key.slice(0, 80)}…` : key)}]`;
      });
      return new TypeError(`${name}${steps.join('')}${path.length > 12 ? '...' : ''} ${reason}.`);
    },

    overLimit(): Error {
      return new RangeError(
        `${name} is over the limit of ${maxBytes} bytes as JSON. Store the data elsewhere and pass its key.`,
      );
    },
  };

  const result = walk.copy(whole);
  const mayExceed = counted * MAX_GROWTH > maxBytes;
  if (!mayExceed || Buffer.byteLength(JSON.stringify(result)) <= maxBytes) return result;
  throw walk.overLimit();
}
