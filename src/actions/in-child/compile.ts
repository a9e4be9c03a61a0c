import { asNamespace, isEsModule, type Namespace, needsCompiler } from './module-format.js';
import { type Compiled, loadUncompiled, type ModuleHost } from './module-host.js';
import { type Compiler, type Jiti, transpileFile } from './transpile.js';

// These functions are sent to a child process as text, so they must stand alone: see standalone.ts.

/** What `compileFile` calls. */
export const COMPILE_HELPERS = {
  asNamespace,
  isEsModule,
  loadUncompiled,
  needsCompiler,
  transpileFile,
};

/**
 * Imports a file as a bundler would: TypeScript, the aliases of tsconfig.json, and imports with no
 * ending or with `.js` for `.ts`. What the process can load itself is left to it.
 *
 * jiti's own loader is not used. It keeps the first value that it sees of each export, which breaks
 * `export let` and a job that imports the config, and two imports at once get two instances.
 */
export function compileFile(
  entry: string,
  compiler: Compiler,
  host: ModuleHost,
  helpers: typeof COMPILE_HELPERS,
): Promise<Namespace> {
  const load = host.requireFrom(entry);
  const { fileURLToPath } = load('node:url') as typeof import('node:url');
  const loader = {
    async import(name: string, path: string, tools: Jiti, importer: Compiled): Promise<Namespace> {
      if (load('node:module').isBuiltin(name) || !host.canImport) {
        try {
          // By its name, which is how Jest knows a mock.
          return helpers.asNamespace(host.requireFrom(path)(name));
        } catch (error) {
          if (!helpers.needsCompiler(error)) throw error;
        }
      }
      // A package can have a copy for `import` and one for `require`. The site has one of them.
      const found = helpers.isEsModule(path, load) ? tools.esmResolve(name) : tools.resolve(name);
      const target = found.startsWith('file:') ? fileURLToPath(found) : found;
      if (!host.modules[target]?.done && (host.triesTypeScript || !/\.[cm]?tsx?$/.test(target))) {
        try {
          return await helpers.loadUncompiled(target, host, helpers.asNamespace);
        } catch (error) {
          if (!helpers.needsCompiler(error) || !/\.[cm]?[jt]sx?$/.test(target)) throw error;
        }
      }
      return loader.compiled(target, importer);
    },

    async compiled(path: string, importer?: Compiled): Promise<Namespace> {
      const known = host.modules[path];
      const module = known?.loaded || known?.done ? known : loader.start(path);
      // In a cycle the importer gets the exports as far as they go, as it would from Node.
      if (!module.loaded && !(importer && loader.waitsFor(module, importer))) {
        importer?.awaits?.add(module);
        await module.done?.finally(() => importer?.awaits?.delete(module));
      }
      const { exports } = module;
      return module.done && exports?.__esModule ? exports : helpers.asNamespace(exports);
    },

    waitsFor(module: Compiled, other: Compiled): boolean {
      const awaited = Array.from(module.loaded ? [] : (module.awaits ?? []));
      return module === other || awaited.some((next) => loader.waitsFor(next, other));
    },

    start(path: string): Compiled {
      const module: Compiled = { exports: {}, loaded: false, awaits: new Set() };
      host.modules[path] = module;
      module.done = Promise.resolve()
        .then(() => loader.run(path, module))
        .catch((error) => {
          delete host.modules[path];
          throw error;
        });
      return module;
    },

    async run(path: string, module: Compiled): Promise<void> {
      const { tools, source } = helpers.transpileFile(path, compiler, load);
      await host.evaluate(source, path)(
        module.exports,
        host.canImport ? tools : host.requireFrom(path),
        module,
        path,
        load('node:path').dirname(path),
        (name: unknown) => loader.import(String(name), path, tools, module),
        tools.esmResolve,
      );
      const failure = module.exports?.__JITI_ERROR__ as Record<string, string> | undefined;
      if (failure)
        throw new SyntaxError(
          `${failure.message?.trim()} (${path}:${failure.line}:${failure.column})`,
        );
      module.loaded = true;
    },
  };
  return loader.compiled(entry);
}
