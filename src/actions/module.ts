import { realpathSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { pathToFileURL } from 'node:url';
import { signatureOf } from '../definitions/watched.js';
import type { ActionCall, Handler } from '../model/action.js';
import { whyUncallable } from '../model/callback-style.js';
import { copyJson } from '../model/json.js';
import { MAX_SAVE_BYTES, progressOf } from '../model/step.js';
import { describeThrown } from '../model/thrown.js';
import { findHandler } from './find-handler.js';
import { importFile } from './import-file.js';
import { type ModuleFile, serveModule } from './in-child/module.js';
import { openPrinter } from './in-child/printer.js';
import { relaySteps } from './in-child/steps.js';
import { NodeChild } from './node-child.js';
import { standaloneSource } from './standalone.js';
import { StepBridge } from './step-bridge.js';

/** By path, with the signature that the file had when it was loaded. */
const modules = new Map<string, { signature: string; handler: Promise<Handler> }>();

/** Calls a module's handler in this process. A file that has changed, or failed, is loaded again. */
export async function runModule(path: string, { run }: ActionCall): Promise<unknown> {
  const signature = signatureOf(path, 'content');
  const known = modules.get(path);
  if (known?.signature === signature) return (await known.handler)(run);
  const entry = { signature, handler: load(locateModule(path), known !== undefined) };
  modules.set(path, entry);
  entry.handler.catch(() => {
    entry.signature = 'failed';
  });
  return (await entry.handler)(run);
}

/** Runs a module in a process of its own: a thread that runs out of memory can end the site. */
export async function runIsolated(path: string, call: ActionCall): Promise<void> {
  const { run, root } = call;
  const { id, jobId, attempt, args } = run;
  const work = {
    file: locateModule(path),
    run: { id, jobId, attempt, args },
    scheduledAt: run.scheduledAt.getTime(),
    previousAt: run.previousAt?.getTime() ?? null,
    previousSuccessAt: run.previousSuccessAt?.getTime() ?? null,
  };
  const program = standaloneSource(
    serveModule,
    openPrinter,
    findHandler,
    whyUncallable,
    describeThrown,
    relaySteps,
    copyJson,
    progressOf,
    MAX_SAVE_BYTES,
  );
  const node = new NodeChild(program, { cwd: root, niceness: 19 });
  const bridge = new StepBridge(call, (message) => node.sendJson(message));
  const closeBridge = () => bridge.close();
  node.exited.then(closeBridge, closeBridge);
  await node.request(work, run, {
    receive: (message) => bridge.receive(message),
    end: (hasFailed) => bridge.isUsed && call.steps.finish(hasFailed),
  });
  node.endInput();

  // The module's own exit listeners could keep the process from ending.
  const timer = setTimeout(node.stopSoon, 1000);
  await node.exited;
  clearTimeout(timer);
  node.release();
}

function locateModule(path: string): ModuleFile {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) {
    throw new Error(`There is no module at ${path}. Put the file there, or correct the path.`);
  }
  // Node remembers where a link led, and a deploy may have moved it.
  const real = realpathSync(path);
  return { path: real, url: pathToFileURL(real).href, name: basename(path).replace(/\..*/, '') };
}

async function load({ path, name }: ModuleFile, isReload: boolean): Promise<Handler> {
  return findHandler(await importFile(path, { isReload }), { name, path }, whyUncallable);
}
