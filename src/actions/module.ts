import { realpathSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { versionsOf } from '../definitions/module-versions.js';
import { entryFile, isJest, TYPESCRIPT, vitestRunner } from '../definitions/site-entry.js';
import { signatureOf, statOf } from '../definitions/watched.js';
import type { ActionCall, Handler } from '../model/action.js';
import { whyUncallable } from '../model/handler.js';
import { findCompiler } from './compiler.js';
import { exportNameOf, findHandler } from './find-handler.js';
import { importFile } from './import-file.js';
import { MODULE_HELPERS, type ModuleFile, serveModule } from './in-child/module.js';
import type { Compiler } from './in-child/transpile.js';
import { NodeChild } from './node-child.js';
import { standaloneSource } from './standalone.js';
import { StepBridge } from './step-bridge.js';
import { placeByCheck } from './syntax-error.js';

/** By the path as given, with the file that it stood for and that file's signature when it was loaded. */
const modules = new Map<string, { file: string; signature: string; handler: Promise<Handler> }>();

/** Calls a module's handler in this process. A file that has changed, or failed, is loaded again. */
export async function runModule(path: string, { run }: ActionCall): Promise<unknown> {
  const known = modules.get(path);
  if (known && known.signature === signatureOf(known.file, 'content'))
    return (await known.handler)(run);
  const file = findVersion(path);
  const signature = signatureOf(file, 'content');
  const entry = { file, signature, handler: load(describeFile(file), known !== undefined) };
  // A test runner keeps the modules itself, and drops them when a test asks it to.
  if (!isJest() && !vitestRunner()) modules.set(path, entry);
  entry.handler.catch(() => {
    entry.signature = 'failed';
  });
  return (await entry.handler)(run);
}

/** Runs a module in a process of its own: a thread that runs out of memory can end the site. */
export async function runIsolated(path: string, call: ActionCall): Promise<void> {
  const { run, root } = call;
  const { id, jobId, attempt, args } = run;
  const file = describeFile(findVersion(path));
  const work = {
    file,
    compiler: compilerFor(file.path),
    run: { id, jobId, attempt, args },
    scheduledAt: run.scheduledAt.getTime(),
    previousAt: run.previousAt?.getTime() ?? null,
    previousSuccessAt: run.previousSuccessAt?.getTime() ?? null,
  };
  const program = standaloneSource(serveModule, MODULE_HELPERS);
  const node = new NodeChild(program, { cwd: root, niceness: 19 });
  const bridge = new StepBridge(call, (message) => node.sendJson(message));
  const closeBridge = () => bridge.close();
  node.exited.then(closeBridge, closeBridge);
  await node.request(work, run, bridge).catch(async (error: Error) => {
    const { message, stack = '' } = Object(error);
    if (message?.startsWith(`${file.path} could not be loaded`) && stack.includes('SyntaxError'))
      error.message += await placeByCheck(file.path);
    throw error;
  });
  node.endInput();

  // The module's own exit listeners could keep the process from ending.
  const timer = setTimeout(node.stopSoon, 1000);
  await node.exited;
  clearTimeout(timer);
  node.release();
}

function findVersion(path: string): string {
  for (const file of versionsOf(path)) if (statOf(file)?.isFile()) return file;
  throw new Error(`There is no module at ${path}. Put the file there, or correct the path.`);
}

/** The child inherits no loader. Bun and Deno need none. */
function compilerFor(path: string): Compiler | null {
  if (process.versions.bun || process.versions.deno) return null;
  // In a site that runs from its TypeScript, JavaScript may import that.
  return TYPESCRIPT.test(path) || TYPESCRIPT.test(entryFile()) ? findCompiler(path) : null;
}

function describeFile(path: string): ModuleFile {
  // Node remembers where a link led, and a deploy may have moved it.
  const real = realpathSync(path);
  return { path: real, url: pathToFileURL(real).href, name: exportNameOf(path) };
}

async function load({ path, name }: ModuleFile, isReload: boolean): Promise<Handler> {
  return findHandler(await importFile(path, { isReload }), { name, path }, whyUncallable);
}
