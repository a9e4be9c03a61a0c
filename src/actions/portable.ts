/*
 * A bundled site has none of this package's files, so code for another process travels as the
 * source text of a function. A bundler must find nothing in it to point at a helper of its own:
 *
 * - It uses only its parameters and globals, and gets Node's modules from the loader it is given.
 * - It names no inner function, since keepNames wraps those. Methods and callbacks are left alone.
 */

interface Builtins {
  'node:fs': typeof import('node:fs');
  'node:module': typeof import('node:module');
  'node:vm': typeof import('node:vm');
  'node:readline': typeof import('node:readline');
  'node:util': typeof import('node:util');
  'node:worker_threads': typeof import('node:worker_threads');
}

export type Load = <Name extends keyof Builtins>(name: Name) => Builtins[Name];

/** A CommonJS program that calls `main` with a loader and `args`: portable functions, or JSON. */
export function programOf<Args extends unknown[]>(
  main: (load: Load, ...args: Args) => unknown,
  ...args: Args
): string {
  const sources = args.map((arg) => (typeof arg === 'function' ? arg : JSON.stringify(arg)));
  return `(${main})(require, ${sources.join(', ')})`;
}
