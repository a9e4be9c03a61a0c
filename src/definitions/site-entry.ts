// How this process came by the site's code. A job's module has to be loaded the same way, or it
// would get second instances of the site's modules, or a stale build.
import nodeModule from 'node:module';

export const TYPESCRIPT = /\.[cm]?tsx?$/;

/** On the global object, since the CLI and the config may each have a copy of this file. */
const ENTRY = Symbol.for('visitcron.entry');
const shared = globalThis as {
  [ENTRY]?: string;
  __vitest_mocker__?: { moduleRunner?: { import(path: string): Promise<Record<string, unknown>> } };
};
let main: string | undefined;
let hasStrippedTypes: boolean | undefined;

/** Under Jest it is Jest's own, with its mocks and transforms. */
export function requireFrom(path: string): NodeJS.Require {
  // Bundlers follow a plain call, and would take in what it loads or warn that they cannot.
  return Reflect.get(nodeModule, 'createRequire')(path);
}

export const isJest = (): boolean => Symbol.for('jest-native-promise') in globalThis;

/** What loads the test's own imports, under vitest. */
export const vitestRunner = () => shared.__vitest_mocker__?.moduleRunner;

/** tsx and ts-node add the extension. */
export const hasTypeScriptLoader = (): boolean =>
  !process.versions.bun &&
  !process.versions.deno &&
  '.ts' in requireFrom(process.execPath).extensions;

/** The config, if a tool has loaded the site by it. */
export const toolEntry = (): string | undefined => shared[ENTRY];

export function setToolEntry(path: string): void {
  shared[ENTRY] = path;
}

/** The real path of the first file that was loaded. It may be a host's or a process manager's. */
export function entryFile(): string {
  try {
    main ??= requireFrom(process.execPath).resolve(process.argv[1] ?? '');
  } catch {
    main = '';
  }
  return toolEntry() ?? main;
}

/** Whether the site runs from its TypeScript, and not from what was built of it. */
export function runsSources(): boolean {
  // A JavaScript file may have started the sources. Node loads its type stripper only for those, and
  // is asked only once, since a job in TypeScript would load it too.
  hasStrippedTypes ??= /amaro/.test(Reflect.get(process, 'moduleLoadList'));
  if (hasStrippedTypes) return true;
  return TYPESCRIPT.test(entryFile()) || hasTypeScriptLoader() || isJest() || !!vitestRunner();
}
