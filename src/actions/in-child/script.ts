import type { ChildRequest, Failure, openPrinter } from './printer.js';

// These functions are sent to a child process as text, so they must stand alone: see standalone.ts.

export interface ScriptRequest extends ChildRequest {
  script: string;
  args: unknown[];
  root: string;
  env: NodeJS.ProcessEnv;
}

/** Runs scripts one after another, each in a new thread, so that none sees what another left. */
export function serveScripts(open: typeof openPrinter, threadProgram: string): void {
  const printer = open();
  const input = process.getBuiltinModule('node:readline').createInterface({ input: process.stdin });
  input.on('line', (line) => {
    const request: ScriptRequest | ChildRequest = JSON.parse(line);
    if (!('script' in request)) return printer.printResult(request.delimiter, null);
    // A deploy may have replaced the folder since the last script.
    process.chdir(request.root);
    const { Worker } = process.getBuiltinModule('node:worker_threads');
    let failure: Failure = null;
    new Worker(threadProgram, { eval: true, workerData: request, env: request.env })
      .on('error', (error) => {
        failure = printer.printError(error);
      })
      .on('exit', (code) => {
        if (code === 13) failure ??= 'The script awaited something that can never happen.';
        if (code !== 0) failure ??= `The script exited with code ${code}.`;
        printer.printResult(request.delimiter, failure);
      });
  });
}

/** As with `node script.js`, the script has ended when it has nothing left to wait for. */
export function evaluateScript(open: typeof openPrinter): void {
  const printer = open();
  printer.replaceConsole();
  const { format } = process.getBuiltinModule('node:util');
  const { workerData } = process.getBuiltinModule('node:worker_threads');
  const { script, args, root }: ScriptRequest = workerData;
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
  process.on('beforeExit', () => {
    if (!settled) process.exitCode = 13;
  });
  main().then(
    () => {
      settled = true;
    },
    (error: unknown) =>
      process.nextTick(() => {
        throw error;
      }),
  );
}
