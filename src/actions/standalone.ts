import '../model/builtin-modules.js';
import { isPlain } from '../definitions/checks.js';

/*
 * A bundled site has none of this package's files, so code for another process travels as the
 * source text of a function. Such a function must stand alone, whatever a bundler does to it:
 *
 * - It uses only its parameters and globals, and gets Node's modules by `process.getBuiltinModule`.
 * - It names no inner function, since esbuild's keepNames would wrap it in a call to a helper.
 *   Methods and callbacks are left alone.
 */

/**
 * A CommonJS program that calls `main` with `args`: standalone functions, objects of them, or JSON.
 * It first does for its own process what builtin-modules.ts does for this one.
 */
export function standaloneSource<Args extends unknown[]>(
  main: (...args: Args) => unknown,
  ...args: Args
): string {
  return `process.getBuiltinModule ??= require; (${main})(${args.map(sourceOf)})`;
}

function sourceOf(value: unknown): string {
  if (typeof value === 'function') return String(value);
  if (!isPlain(value)) return JSON.stringify(value);
  return `{${Object.entries(value).map(([key, each]) => `${JSON.stringify(key)}: ${sourceOf(each)}`)}}`;
}

/** The command by which this runtime runs such a program. `flags` are Node's. */
export function evalCommand(program: string, flags: string[] = []): string[] {
  // Deno takes `-e` only from its own `spawn`, and such a program can then import nothing.
  if (process.versions.deno) return [process.execPath, 'eval', '--ext=cjs', program];
  return [process.execPath, ...flags, '-e', program];
}
