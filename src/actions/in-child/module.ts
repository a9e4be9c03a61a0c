import type { RunContext } from '../../model/action.js';
import { whyUncallable } from '../../model/handler.js';
import { copyJson } from '../../model/json.js';
import { MAX_SAVE_BYTES, progressOf } from '../../model/step.js';
import { describeThrown } from '../../model/thrown.js';
import { findHandler } from '../find-handler.js';
import { COMPILE_HELPERS, compileFile } from './compile.js';
import { type ChildRequest, type Failure, openPrinter } from './printer.js';
import { relaySteps, type ToChild } from './steps.js';
import type { Compiler } from './transpile.js';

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

/** What `serveModule` uses. */
export const MODULE_HELPERS = {
  COMPILE_HELPERS,
  MAX_SAVE_BYTES,
  compileFile,
  copyJson,
  describeThrown,
  findHandler,
  openPrinter,
  progressOf,
  relaySteps,
  whyUncallable,
};

/** Runs one module on the main thread, where native addons work, and exits. */
export function serveModule(helpers: typeof MODULE_HELPERS): void {
  const printer = helpers.openPrinter();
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
    const steps = helpers.relaySteps(
      (message) => printer.printMessage(delimiter, message),
      helpers.copyJson,
      helpers.progressOf,
      helpers.MAX_SAVE_BYTES,
    );
    let uncaught: Failure = null;
    process.on('uncaughtException', (error) => {
      uncaught ??= helpers.describeThrown(error);
    });
    input.on('line', (text: string) => {
      const message: ToChild | { type: 'end' } = JSON.parse(text);
      if (message.type !== 'end') steps.receive(message);
      else setImmediate(() => steps.send({ type: 'ended', failure: uncaught }));
    });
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
            ? helpers.compileFile(file.path, compiler, host, helpers.COMPILE_HELPERS)
            : import(/* webpackIgnore: true */ /* @vite-ignore */ file.url),
        )
        // A syntax error in an ES module does not name its file.
        .catch((cause: unknown) => {
          throw new Error(`${file.path} could not be loaded`, { cause });
        })
        .then((namespace) => helpers.findHandler(namespace, file, helpers.whyUncallable)(context))
        .then(resolve, reject);
    }).then(() => null, helpers.describeThrown);
    // Node tells of an unhandled rejection only at the end of the turn.
    await new Promise(setImmediate);
    steps.flush();
    printer.printResult(delimiter, failure ?? uncaught);
    // Steps that are still at work go on, until the site's process ends this one's input.
    if (steps.isOpen()) input.on('close', () => process.exit());
    else process.exit();
  });
}
