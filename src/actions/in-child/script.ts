import type { describeThrown } from '../../model/thrown.js';
import type { ChildRequest, Failure, openPrinter } from './printer.js';

// These functions are sent to a child process as text, so they must stand alone: see standalone.ts.

export interface ScriptRequest extends ChildRequest {
  script: string;
  args: unknown[];
  root: string;
  env: NodeJS.ProcessEnv;
}

/** Runs scripts one after another, each in a new thread, so that none sees what another left. */
export function serveScripts(
  open: typeof openPrinter,
  describe: typeof describeThrown,
  threadProgram: string,
): void {
  const printer = open();
  const input = process.getBuiltinModule('node:readline').createInterface({ input: process.stdin });
  input.on('line', (line) => {
    const request: ScriptRequest | ChildRequest = JSON.parse(line);
    if (!('script' in request)) return printer.printResult(request.delimiter, null);
    // A deploy may have replaced the folder since the last script.
    process.chdir(request.root);
    const { Worker } = process.getBuiltinModule('node:worker_threads');
    let described: Failure = null;
    let failure: Failure = null;
    new Worker(threadProgram, { eval: true, workerData: request, env: request.env })
      .on('message', (message) => {
        described = message?.[request.delimiter] ?? described;
      })
      .on('error', (error) => {
        failure = describe(error);
      })
      .on('exit', (code) => {
        const error =
          code === 13
            ? 'The script awaited something that can never happen.'
            : `The script exited with code ${code}.`;
        if (failure) failure = described ?? failure;
        else if (code !== 0) failure = { error, stack: null };
        printer.printResult(request.delimiter, failure);
      });
  });
}

/** As with `node script.js`, the script has ended when it has nothing left to wait for. */
export function evaluateScript(open: typeof openPrinter, describe: typeof describeThrown): void {
  const printer = open();
  printer.replaceConsole();
  const { format } = process.getBuiltinModule('node:util');
  const { workerData, parentPort } = process.getBuiltinModule('node:worker_threads');
  const { script, args, root, delimiter }: ScriptRequest = workerData;
  // An error that is copied out of a thread can lose its causes and members on the way.
  process.on('uncaughtExceptionMonitor', (error) => {
    if (process.listenerCount('uncaughtException') > 0) return;
    parentPort?.postMessage({ [delimiter]: describe(error) });
  });
  Object.assign(globalThis, {
    ScriptQ: {
      JobArguments: args,
      Echo(...parts: unknown[]) {
        printer.print(`${parts.map((part) => format(part)).join(' ')}\n`);
      },
    },
    require: process.getBuiltinModule('node:module').createRequire(`${root}/script.js`),
    __dirname: root,
  });
  const source = `(async function () {${script.replace(/^\uFEFF?#!/, '//')}\n})`;
  // Only a compiled script says where a syntax error is, and only an evaluated one can `import()`.
  new (process.getBuiltinModule('node:vm').Script)(source, { filename: 'script.js' });
  // biome-ignore lint/security/noGlobalEval: a script is the site's own, trusted code
  const main: () => Promise<unknown> = globalThis.eval(`${source}\n//# sourceURL=script.js`);
  let settled = false;
  const { exit } = process;
  Object.assign(process, {
    exit(...code: [number?]) {
      settled = true;
      exit(...code);
    },
  });
  // Not 'beforeExit', which a thread does not get in Deno.
  process.on('exit', () => {
    if (!settled) process.exitCode = 13;
  });
  main()
    .finally(() => {
      settled = true;
    })
    .catch((error: unknown) =>
      process.nextTick(() => {
        throw error;
      }),
    );
}
