import { existsSync, realpathSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { MAX_TASK_BYTES } from '../definitions/task-args.js';
import type { Engine } from '../engine/engine.js';
import type { Options } from '../options.js';
import { Folders } from './folders.js';

/** The queue's folders, as the `queue` option names them. Null if the site has none. */
export function openFolders(
  engine: Engine,
  { root, queue = {} }: Options & { root: string },
  stateDir: string | null,
): Folders | null {
  const { sizeLimit = Infinity, maxTaskBytes = MAX_TASK_BYTES } = queue;
  const own = stateDir && join(stateDir, 'pickup');
  // Tasks that were spilled still come back after the limit has been taken away.
  const spillDir = own && (sizeLimit < Infinity || existsSync(own)) ? own : null;
  const pickupDir = queue.pickupDir ? resolve(root, queue.pickupDir) : spillDir;
  const priorityDir = queue.priorityDir ? resolve(root, queue.priorityDir) : null;
  if (pickupDir === null && priorityDir === null) return null;
  const real = (dir: string | null) => (dir && existsSync(dir) ? realpathSync(dir) : null);
  const formerDir = [null, real(pickupDir), real(priorityDir)].includes(real(own)) ? null : own;
  return new Folders(engine, { root, sizeLimit, maxTaskBytes, pickupDir, priorityDir, formerDir });
}
