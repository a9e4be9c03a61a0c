import { realpathSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { messageOf } from '../model/problem.js';
import { compileFile, jitiPath, requireFrom } from './compiler.js';

export type Namespace = Record<string, unknown>;

export interface ImportOptions {
  /** The first of the site's files that this process loads, as the config is for the CLI. */
  isEntry?: boolean;
  /** The file has changed, so the instance that was loaded before will not do. */
  isReload?: boolean;
}

const TYPESCRIPT = /\.[cm]?tsx?$/;
/** How Node refuses what a compiler accepts. It does so before it runs an ES module. */
const NEEDS_COMPILER =
  /^(ERR_)?(MODULE_NOT_FOUND|UNKNOWN_FILE_EXTENSION|UNSUPPORTED_(DIR_IMPORT|TYPESCRIPT_SYNTAX|NODE_MODULES_TYPE_STRIPPING)|INVALID_TYPESCRIPT_SYNTAX)$/;
const NOT_FOUND = /(?:Cannot find (?:module|package)|Package import specifier) ['"]([^'"]+)['"]/;
const OF_A_BUNDLER = /^([$#]|(astro|virtual):|(server|client)-only$)/;

/** Set once the site itself was compiled here. The CLI and the config may have two copies of this file. */
const IS_COMPILED = Symbol.for('visitcron.compiled');
const shared = globalThis as { [IS_COMPILED]?: boolean };
let reloads = 0;

/**
 * Imports one of the site's files, in JavaScript or TypeScript. It goes the way by which the site's
 * other files were loaded, so that it shares their module instances.
 */
export async function importFile(file: string, how: ImportOptions = {}): Promise<Namespace> {
  try {
    return await load(realpathSync(file), how);
  } catch (cause) {
    throw new Error(`${file} could not be loaded: ${explain(cause)}`, { cause });
  }
}

async function load(path: string, { isEntry, isReload }: ImportOptions): Promise<Namespace> {
  const isTypeScript = TYPESCRIPT.test(path);
  const { cache, extensions } = requireFrom(path);
  if (isReload) delete cache[path];
  const compile = () => {
    if (isEntry) shared[IS_COMPILED] = true;
    return compileFile(path, jitiPath(path));
  };
  // tsx and ts-node add the extension.
  const hasLoader = process.versions.bun || process.versions.deno || extensions['.ts'];
  // Node could strip the types of a config, and then fail at one of its lazy imports.
  const stripsTypes = Reflect.get(process.features, 'typescript') && !isEntry;
  if (isTypeScript && (shared[IS_COMPILED] || !(hasLoader || stripsTypes))) return compile();

  const url = pathToFileURL(path).href + (isReload ? `?visitcron=${Date.now()}-${++reloads}` : '');
  try {
    return await import(/* webpackIgnore: true */ /* @vite-ignore */ url);
  } catch (error) {
    const isRefused = NEEDS_COMPILER.test(Object(error).code);
    if (isTypeScript ? isRefused || error instanceof SyntaxError : isRefused && isEntry) {
      return compile();
    }
    throw error;
  }
}

function explain(error: unknown): string {
  const message = messageOf(error).replace(/\nRequire stack:\n- (.*)[\s\S]*/, ', imported by $1');
  const isServerOnly = message.includes('cannot be imported from a Client Component');
  const name = isServerOnly ? 'server-only' : NOT_FOUND.exec(message)?.[1];
  if (name === undefined || !OF_A_BUNDLER.test(name)) return message;
  return (
    `${isServerOnly ? '' : `${message}. `}"${name}" works only in code that the framework has bundled. ` +
    'Read settings from process.env, or move that import into a handler, as await import(...), ' +
    'so that it is needed only when the handler runs in the site.'
  );
}
