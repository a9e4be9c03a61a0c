import { resolve } from 'node:path';
import type { Attempt } from '../model/action.js';
import { findHandler } from './find-handler.js';
import { serveModule } from './in-child/module.js';
import { openPrinter } from './in-child/printer.js';
import { locateModule } from './module.js';
import { NodeChild } from './node-child.js';
import { standaloneSource } from './standalone.js';

/** Runs a module in a process of its own: a thread that runs out of memory can end the site. */
export async function runIsolated(path: string, { run, root }: Attempt): Promise<void> {
  const { id, jobId, attempt, args } = run;
  const work = {
    file: locateModule(resolve(root, path)),
    run: { id, jobId, attempt, args },
    scheduledAt: run.scheduledAt.getTime(),
    previousAt: run.previousAt?.getTime() ?? null,
  };
  const program = standaloneSource(serveModule, openPrinter, findHandler);
  const node = new NodeChild(program, { cwd: root, niceness: 19 });
  const { child } = node;
  await node.request(work, run);

  // The module's own exit listeners could keep the process from ending.
  const timer = setTimeout(() => child.stop().catch(() => {}), 1000);
  await child.exited;
  clearTimeout(timer);
  child.release();
}
