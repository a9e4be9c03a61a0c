import type { RunContext } from '../../model/action.js';
import type { whyUncallable } from '../../model/callback-style.js';
import type { copyJson } from '../../model/json.js';
import type { progressOf } from '../../model/step.js';
import type { describeThrown } from '../../model/thrown.js';
import type { findHandler } from '../find-handler.js';
import type { compileFile } from './compile.js';
import type { asNamespace, isEsModule, needsCompiler } from './module-format.js';
import type { loadUncompiled } from './module-host.js';
import type { ChildRequest, Failure, openPrinter } from './printer.js';
import type { relaySteps } from './steps.js';
import type { Compiler, transpileFile } from './transpile.js';

// These functions are sent to a child process as text, so they must stand alone: see standalone.ts.

export interface ModuleFile {
  path: string;
  url: string;
  /** The file's name less its endings, which a named export may share. */
  name: string;
}

export interface ModuleRequest extends ChildRequest {
  file: ModuleFile;
  /** Null if Node can load the file as it is. */
  compiler: Compiler | null;
  run: Pick<RunContext, 'id' | 'jobId' | 'attempt' | 'args'>;
  scheduledAt: number;
  previousAt: number | null;
  previousSuccessAt: number | null;
}

/** Runs one module on the main thread, where native addons work, and exits. */
export function serveModule(
  open: typeof openPrinter,
  find: typeof findHandler,
  check: typeof whyUncallable,
  describe: typeof describeThrown,
  relay: typeof relaySteps,
  copy: typeof copyJson,
  checkProgress: typeof progressOf,
  maxSaveBytes: number,
  compile: typeof compileFile,
  ...formats: [
    typeof needsCompiler,
    typeof isEsModule,
    typeof asNamespace,
    typeof loadUncompiled,
    typeof transpileFile,
  ]
): void {
  const printer = open();
  printer.replaceConsole();
  const aborter = new AbortController();
  process.on('SIGTERM', () => aborter.abort());

  const input = process.getBuiltinModule('node:readline').createInterface({ input: process.stdin });
  input.once('line', async (line: string) => {
    const {
      delimiter,
      file,
      compiler,
      run,
      scheduledAt,
      previousAt,
      previousSuccessAt,
    }: ModuleRequest = JSON.parse(line);
    const steps = relay(
      (message) => printer.printMessage(delimiter, message),
      copy,
      checkProgress,
      maxSaveBytes,
    );
    input.on('line', (answer: string) => steps.receive(JSON.parse(answer)));
    const context = Object.assign(run, steps.calls, {
      scheduledAt: new Date(scheduledAt),
      previousAt: previousAt === null ? null : new Date(previousAt),
      previousSuccessAt: previousSuccessAt === null ? null : new Date(previousSuccessAt),
      context: undefined,
      signal: aborter.signal,
      log(...parts: unknown[]) {
        printer.print(`${process.getBuiltinModule('node:util').format(...parts)}\n`);
      },
    });
    const failure: Failure = await new Promise((resolve, reject) => {
      process.on('uncaughtException', reject);
      const { createRequire: requireFrom } = process.getBuiltinModule('node:module');
      const host = {
        requireFrom,
        modules: requireFrom(file.path).cache,
        canImport: true,
        prefersRequire() {
          return false;
        },
        triesTypeScript: false,
        evaluate(source: string, filename: string) {
          return process.getBuiltinModule('node:vm').runInThisContext(source, { filename });
        },
      };
      Promise.resolve()
        .then(() =>
          compiler
            ? compile(file.path, compiler, host, ...formats)
            : import(/* webpackIgnore: true */ /* @vite-ignore */ file.url),
        )
        // A syntax error in an ES module does not name its file.
        .catch((cause: unknown) => {
          throw new Error(`${file.path} could not be loaded`, { cause });
        })
        .then((namespace) => find(namespace, file, check)(context))
        .then(resolve, reject);
    }).then(() => null, describe);
    steps.flush();
    printer.printResult(delimiter, failure);
    // Steps that are still at work go on, until the site's process ends this one's input.
    if (steps.isOpen()) input.on('close', () => process.exit());
    else process.exit();
  });
}
