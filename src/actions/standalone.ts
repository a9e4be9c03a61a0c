/*
 * A bundled site has none of this package's files, so code for another process travels as the
 * source text of a function. Such a function must stand alone, whatever a bundler does to it:
 *
 * - It uses only its parameters and globals, and gets Node's modules from the loader it is given.
 * - It names no inner function, since esbuild's keepNames would wrap it in a call to a helper.
 *   Methods and callbacks are left alone.
 */

interface Builtins {
  'node:fs': typeof import('node:fs');
  'node:module': typeof import('node:module');
  'node:vm': typeof import('node:vm');
  'node:readline': typeof import('node:readline');
  'node:util': typeof import('node:util');
  'node:worker_threads': typeof import('node:worker_threads');
}

export type LoadBuiltin = <Name extends keyof Builtins>(name: Name) => Builtins[Name];

/** A CommonJS program that calls `main` with a loader and `args`: standalone functions, or JSON. */
export function standaloneSource<Args extends unknown[]>(
  main: (load: LoadBuiltin, ...args: Args) => unknown,
  ...args: Args
): string {
  const sources = args.map((arg) => (typeof arg === 'function' ? arg : JSON.stringify(arg)));
  return `(${main})(require, ${sources.join(', ')})`;
}
