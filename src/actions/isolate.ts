import { resolve } from 'node:path';
import type { Attempt } from '../model/action.js';
import { handlerOf } from './handler-of.js';
import { serveModule } from './inside/module.js';
import { openPrinter } from './inside/printer.js';
import { locateModule } from './module.js';
import { NodeChild } from './node-child.js';
import { programOf } from './portable.js';

/** Runs a module in a process of its own: a thread that runs out of memory can end the site. */
export async function runIsolated(path: string, { run, root }: Attempt): Promise<void> {
  const { id, jobId, attempt, args } = run;
  const work = {
    file: locateModule(resolve(root, path)),
    run: { id, jobId, attempt, args },
    scheduledAt: run.scheduledAt.getTime(),
    previousAt: run.previousAt?.getTime() ?? null,
  };
  const program = programOf(serveModule, openPrinter, handlerOf);
  const node = new NodeChild(program, { cwd: root, niceness: 19 });
  const { child } = node;
  await node.perform(work, run);

  // The module's own exit listeners could still hold the process up.
  const timer = setTimeout(() => child.stop().catch(() => {}), 1000);
  await child.exited;
  clearTimeout(timer);
  child.release();
}
