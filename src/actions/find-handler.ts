import { basename } from 'node:path';
import type { Handler, RunContext } from '../model/action.js';
import type { whyUncallable } from '../model/handler.js';

/** The file's name less its endings, which a named export may share. */
export const exportNameOf = (path: string): string => basename(path).replace(/\..*/, '');

/**
 * Finds the handler among a module's exports. `name` is the file's `exportNameOf`.
 * It is also sent to child processes as text, so it must stand alone: see standalone.ts.
 */
export function findHandler(
  namespace: Record<string, unknown>,
  { name, path }: { name: string; path: string },
  check: typeof whyUncallable,
): Handler {
  // `import()` gives a CommonJS module's exports as `default`, and a transpiler nests one more.
  const inner: Record<string, unknown> = Object(namespace.default);
  const exported = Object.entries(inner).concat(Object.entries(namespace));
  const functions = new Map(exported.filter(([, value]) => typeof value === 'function'));
  const instances = new Map(
    exported.filter(([, value]) => typeof Object(value).execute === 'function'),
  );
  const plainName = name.replace(/[-_]/g, '').toLowerCase();
  // An instance goes before its class, which may need arguments. A database client has `execute` too.
  const byName = [...instances, [name, functions.get(name)], ...functions]
    .filter(([key]) => String(key).toLowerCase() === plainName || key === name)
    .map(([, value]) => value);
  const sole = functions.size > 0 ? functions : instances;
  const [only] = sole.size === 1 ? sole.values() : [];
  const ofOnly = [...instances.values()].find((value) => Object(value).constructor === only);
  // A plain object as `default` may be no more than the exports of a CommonJS module.
  const isPlain =
    typeof inner === 'object' &&
    Object.hasOwn(inner, 'execute') &&
    !Object.getPrototypeOf(Object.getPrototypeOf(inner) ?? {});
  const defaults = isPlain ? [inner.default] : [namespace.default, inner.default];
  const found = [...defaults, ...byName, namespace.default, ofOnly, only].find(
    (value) => typeof value === 'function' || typeof Object(value).execute === 'function',
  );

  if (found === undefined) {
    const names = [...new Set([...functions.keys(), ...instances.keys()])].join(', ');
    throw new Error(
      `${path} exports no handler${names && ` (it has ${names})`}. ` +
        'Make its default export a function, or a class or an instance with execute(run).',
    );
  }
  if (/Generator/.test(Object.prototype.toString.call(found))) {
    throw new Error(`${path} exports a generator, which a call would not run. Export a function.`);
  }
  const isClass =
    typeof found === 'function' &&
    (/^class[\s{]/.test(Function.prototype.toString.call(found)) ||
      typeof found.prototype?.execute === 'function');

  return (run: RunContext) => {
    const instance: { execute?: unknown } | undefined = isClass
      ? Reflect.construct(found, [])
      : typeof found === 'function'
        ? undefined
        : Object(found);
    const handler = instance ? instance.execute : found;
    if (typeof handler !== 'function') {
      throw new Error(`The class that ${path} exports has no method execute(run). Add one.`);
    }
    const reason = check(handler);
    if (reason) throw new Error(`The handler in ${path} ${reason}`);
    return handler.call(instance, run);
  };
}
