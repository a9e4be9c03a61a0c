import type { Handler, RunContext } from '../model/action.js';
import type { whyUncallable } from '../model/callback-style.js';

/**
 * Finds the handler among a module's exports, given `name`, the file's name less its endings.
 * It is also sent to child processes as text, so it must stand alone: see standalone.ts.
 */
export function findHandler(
  namespace: Record<string, unknown>,
  { name, path }: { name: string; path: string },
  check: typeof whyUncallable,
): Handler {
  // `import()` gives a CommonJS module's exports as `default`, and a transpiler nests one more.
  const inner: Record<string, unknown> = Object(namespace.default);
  const named = new Map(
    Object.entries(inner)
      .concat(Object.entries(namespace))
      .filter((entry) => typeof entry[1] === 'function'),
  );
  const similar = Array.from(named.keys()).find(
    (key) => key.toLowerCase() === name.replace(/[-_]/g, '').toLowerCase(),
  );
  const found = [
    namespace.default,
    inner.default,
    named.get(name),
    similar && named.get(similar),
    named.size === 1 && Array.from(named.values())[0],
  ].find((value) => typeof value === 'function');

  if (typeof found !== 'function') {
    throw new Error(
      `${path} exports no handler${named.size ? ` (it has ${Array.from(named.keys()).join(', ')})` : ''}. ` +
        'Make its default export a function, or a class with execute(run).',
    );
  }
  const source = Function.prototype.toString.call(found);
  if (/Generator/.test(Object.prototype.toString.call(found))) {
    throw new Error(`${path} exports a generator, which a call would not run. Export a function.`);
  }
  const isClass = /^class[\s{]/.test(source) || typeof found.prototype?.execute === 'function';

  return (run: RunContext) => {
    const instance: { execute?: unknown } | undefined = isClass
      ? Reflect.construct(found, [])
      : undefined;
    const handler = instance ? instance.execute : found;
    if (typeof handler !== 'function') {
      throw new Error(`The class that ${path} exports has no method execute(run). Add one.`);
    }
    const reason = check(handler);
    if (reason) throw new Error(`The handler in ${path} ${reason}`);
    return handler.call(instance, run);
  };
}
