import type { RunContext } from '../../model/action.js';
import type { handlerOf } from '../handler-of.js';
import type { ModuleFile } from '../module.js';
import type { Load } from '../portable.js';
import type { openPrinter, Request, Verdict } from './printer.js';

// This file's functions run in a child process, and keep to the rules in portable.ts.

export interface ModuleRequest extends Request {
  file: ModuleFile;
  run: Pick<RunContext, 'id' | 'jobId' | 'attempt' | 'args'>;
  scheduledAt: number;
  previousAt: number | null;
}

/** Runs one module on the main thread, where native addons work, and exits. */
export function serveModule(load: Load, open: typeof openPrinter, find: typeof handlerOf): void {
  const printer = open(load);
  printer.takeConsole();
  const aborter = new AbortController();
  process.on('SIGTERM', () => aborter.abort());

  const input = load('node:readline').createInterface({ input: process.stdin });
  input.once('line', async (line: string) => {
    const { mark, file, run, scheduledAt, previousAt }: ModuleRequest = JSON.parse(line);
    const context = Object.assign(run, {
      scheduledAt: new Date(scheduledAt),
      previousAt: previousAt === null ? null : new Date(previousAt),
      context: undefined,
      signal: aborter.signal,
      log(...parts: unknown[]) {
        printer.print(`${load('node:util').format(...parts)}\n`);
      },
    });
    const verdict: Verdict = await new Promise((resolve, reject) => {
      process.on('uncaughtException', reject);
      import(/* webpackIgnore: true */ file.url)
        .then((namespace) => find(namespace, file.name, file.path)(context))
        .then(resolve, reject);
    }).then(() => null, printer.explain);
    printer.conclude(mark, verdict);
    process.exit();
  });
}
