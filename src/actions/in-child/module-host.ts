import type { asNamespace, Namespace } from './module-format.js';

// These functions are sent to a child process as text, so they must stand alone: see standalone.ts.

export interface Compiled {
  exports: Namespace;
  loaded: boolean;
  done?: Promise<unknown>;
  /** The modules whose loading this one's waits for. */
  awaits?: Set<Compiled>;
}

/** What the process can do without a compiler. */
export interface ModuleHost {
  requireFrom(path: string): NodeJS.Require;
  /** By path. Node's own cache lets a `require` find what was compiled. */
  modules: Record<string, Compiled | undefined>;
  /** False under Jest as it comes, where only `require` works. */
  canImport: boolean;
  /** Whether `import` would miss the site's instance of this file, or its mock. */
  prefersRequire(path: string): boolean;
  /** It may load TypeScript itself, and the site may have its instances that way. */
  triesTypeScript: boolean;
  /** Makes a function in the realm of the site's code. */
  evaluate(source: string, filename: string): (...args: unknown[]) => Promise<void>;
}

/** Loads a file by the means of the process. A `query` gets a new instance of an ES module. */
export async function loadUncompiled(
  path: string,
  host: ModuleHost,
  toNamespace: typeof asNamespace,
  query = '',
): Promise<Namespace> {
  const load = host.requireFrom(path);
  if (!host.canImport || /\.(json|node)$/.test(path) || host.prefersRequire(path)) {
    try {
      return toNamespace(load(path));
    } catch (error) {
      if (!host.canImport || Object(error).code !== 'ERR_REQUIRE_ESM') throw error;
    }
  }
  const url = load('node:url').pathToFileURL(path).href + query;
  const namespace = await import(/* webpackIgnore: true */ /* @vite-ignore */ url);
  // Node finds only some of the names that a CommonJS module exports.
  const isCommonJs = 'default' in namespace && load.cache[path]?.exports === namespace.default;
  return isCommonJs ? toNamespace(namespace.default) : namespace;
}
