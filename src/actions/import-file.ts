import { realpathSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import vm from 'node:vm';
import {
  hasTypeScriptLoader,
  isJest,
  requireFrom,
  setToolEntry,
  TYPESCRIPT,
  toolEntry,
  vitestRunner,
} from '../definitions/site-entry.js';
import { messageOf } from '../model/problem.js';
import { findCompiler } from './compiler.js';
import { COMPILE_HELPERS, compileFile } from './in-child/compile.js';
import {
  asNamespace,
  isEsModule,
  type Namespace,
  needsCompiler,
} from './in-child/module-format.js';
import { loadUncompiled, type ModuleHost } from './in-child/module-host.js';
import { placeOfSyntaxError } from './syntax-error.js';

export interface ImportOptions {
  /** The first of the site's files that this process loads, as the config is for the CLI. */
  isEntry?: boolean;
  /** The file has changed, so the instance that was loaded before will not do. */
  isReload?: boolean;
}

const NOT_FOUND = /(?:Cannot find (?:module|package)|Package import specifier) ['"]([^'"]+)['"]/;
const BUNDLER_IMPORT = /^([$#~]|(astro|virtual):|(server|client)-only$)/;

/** Jest's `require.cache` cannot be written to. */
const compiledInJest: ModuleHost['modules'] = {};
let reloads = 0;

/**
 * Imports one of the site's files, in JavaScript or TypeScript. It goes the way by which the site's
 * other files were loaded, so that it shares their module instances, and a test's mocks.
 */
export async function importFile(file: string, how: ImportOptions = {}): Promise<Namespace> {
  try {
    const path = realpathSync(file);
    if (how.isEntry) setToolEntry(path);
    return await (vitestRunner()?.import(path) ?? load(path, how));
  } catch (cause) {
    const why = explain(cause) + (await placeOfSyntaxError(cause, file));
    // A run's error also gives the message of each cause that its own text lacks.
    const options = why.includes(messageOf(cause)) ? { cause } : {};
    throw new Error(`${file} could not be loaded: ${why}`, options);
  }
}

async function load(path: string, { isEntry, isReload }: ImportOptions): Promise<Namespace> {
  const isTypeScript = TYPESCRIPT.test(path);
  const host = hostOf(path);
  if (isReload) delete host.modules[path];
  const compile = () => compileFile(path, findCompiler(path), host, COMPILE_HELPERS);
  if (host.modules[path]?.done || (isTypeScript && !host.triesTypeScript)) return compile();

  const query = isReload ? `?visitcron=${Date.now()}-${++reloads}` : '';
  try {
    return await loadUncompiled(path, host, asNamespace, query);
  } catch (error) {
    // A JavaScript job in a JavaScript site is not compiled, so it fails as any of its files would.
    const mayCompile = isTypeScript || isEntry || isJest() || TYPESCRIPT.test(toolEntry() ?? '');
    if (mayCompile && needsCompiler(error)) return compile();
    throw error;
  }
}

function hostOf(path: string): ModuleHost {
  if (isJest()) {
    return {
      requireFrom,
      modules: compiledInJest,
      canImport: 'SourceTextModule' in vm,
      prefersRequire: (file) => TYPESCRIPT.test(file),
      triesTypeScript: true,
      // Only this realm has the test's own globals.
      evaluate: (source, name) =>
        Reflect.get(globalThis, 'eval')(`${source}\n//# sourceURL=${pathToFileURL(name)}`),
    };
  }
  // Node could strip the types of a config, and then fail at one of its lazy imports.
  const stripsTypes =
    Reflect.get(process.features, 'typescript') && !TYPESCRIPT.test(toolEntry() ?? '');
  return {
    requireFrom,
    modules: requireFrom(path).cache,
    canImport: true,
    // On Node 20, tsx gives `import` a second instance of a CommonJS module, and ts-node none.
    prefersRequire: (file) =>
      TYPESCRIPT.test(file) && hasTypeScriptLoader() && !isEsModule(file, requireFrom(file)),
    triesTypeScript: Boolean(
      process.versions.bun || process.versions.deno || hasTypeScriptLoader() || stripsTypes,
    ),
    evaluate: (source, filename) => vm.runInThisContext(source, { filename }),
  };
}

function explain(error: unknown): string {
  const message = messageOf(error).replace(/\nRequire stack:\n- (.*)[\s\S]*/, ', imported by $1');
  const isServerOnly = message.includes('cannot be imported from a Client Component');
  const name = isServerOnly ? 'server-only' : NOT_FOUND.exec(message)?.[1];
  if (name === undefined || !BUNDLER_IMPORT.test(name)) return message;
  return (
    `${isServerOnly ? '' : `${message}. `}"${name}" works only in code that the framework has bundled. ` +
    'Read settings from process.env, or move that import into a handler, as await import(...), ' +
    'so that it is needed only when the handler runs in the site.'
  );
}
