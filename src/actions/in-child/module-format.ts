// These functions are sent to a child process as text, so they must stand alone: see standalone.ts.

export type Namespace = Record<string, unknown>;

/** Whether a module failed for want of a compiler: for its syntax, or the way in which it imports. */
export function needsCompiler(error: unknown): boolean {
  const { name, code, stack } = Object(error);
  return (
    // These throw it in code that has run, and compiling would run that code a second time.
    (name === 'SyntaxError' && !/\n +at (JSON\.parse|new RegExp|BigInt) /.test(stack)) ||
    /^(ERR_)?(MODULE_NOT_FOUND|REQUIRE_ESM|UNKNOWN_FILE_EXTENSION|UNSUPPORTED_DIR_IMPORT|UNSUPPORTED_NODE_MODULES_TYPE_STRIPPING)$/.test(
      code,
    )
  );
}

/** Whether Node takes the file for an ES module, going by its name and its package. */
export function isEsModule(path: string, load: NodeJS.Require): boolean {
  if (/\.[cm][jt]s$/.test(path)) return /\.m[jt]s$/.test(path);
  const { existsSync, readFileSync } = load('node:fs');
  const { dirname, join } = load('node:path');
  for (let folder = dirname(path); folder !== dirname(folder); folder = dirname(folder)) {
    const file = join(folder, 'package.json');
    if (existsSync(file)) return JSON.parse(readFileSync(file, 'utf8').trim()).type === 'module';
  }
  return false;
}

/** The exports of a CommonJS module are its default export too, unless it was compiled to one. */
export function asNamespace(exports: unknown): Namespace {
  const all = Object(exports);
  if (all.__esModule && 'default' in all) return all;
  const target = typeof all === 'function' ? all : Object.create(all);
  return new Proxy(target, {
    get(_, key) {
      // An exported promise must not make the namespace itself something to await.
      if (key === 'then') return undefined;
      return key === 'default' ? exports : all[key];
    },
    ownKeys() {
      return Reflect.ownKeys(all);
    },
    getOwnPropertyDescriptor(_, key) {
      const found = Object.getOwnPropertyDescriptor(all, key);
      return found && target !== all ? { ...found, configurable: true } : found;
    },
  });
}
