import { mkdirSync, renameSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { debouncedTask, LIMITS } from './rules.mjs';
import { RESUMABLE, siteRoot, styleOf } from './site.mjs';

const GROUPS = 12;
const LARGEST_ORDER = 8;
/** Every fifth order is one `enqueueMany`, for these handlers in turn. */
const BATCH_HANDLERS = ['rated', 'run', 'capped', 'run'];

/** What one worker is told to add next. `made` counts the orders and tasks, of `total` tasks. */
export function makeOrder(made, total, plan, random) {
  const number = made.orders++;
  const isBatch = number % 5 === 0;
  const handler = isBatch ? BATCH_HANDLERS[(number / 5) % BATCH_HANDLERS.length] : 'run';
  // A limit is reached only by a burst.
  const size = handler === 'run' ? 1 + Math.floor(random() * LARGEST_ORDER) : LARGEST_ORDER;
  const length = Math.min(size, total - made.tasks);
  const tasks = Array.from({ length }, () => makeTask(++made.tasks, handler, plan, random));
  // Each id has only a few enqueues, since a later one hides the loss of an earlier one.
  const id = `refresh${Math.floor(number / 12)}`;
  const debounced = number % 4 === 0 && debouncedTask(id, `${id}.${number}`, random() < 0.5);
  return { tasks, isBatch, debounced };
}

/** Work for when the kills are over, as in a short soak they may have cut every burst short. */
export function lastOrders(made, plan, random) {
  const burst = (handler) =>
    Array.from({ length: LARGEST_ORDER }, () => makeTask(++made.tasks, handler, plan, random));
  const bursts = Object.keys(LIMITS).map((handler) => ({ tasks: burst(handler), isBatch: true }));
  return [...bursts, { debounced: debouncedTask('refresh', 'refresh.last', true) }];
}

/** Its arguments are its key, its group, its style, whether its first attempt fails, and padding. */
function makeTask(number, handler, plan, random) {
  const key = `task${number}`;
  const group = handler === 'run' && random() < 0.3 ? `group${Math.floor(random() * GROUPS)}` : '';
  const style = styleOf(number, RESUMABLE.tasks);
  // A retry that goes on from a checkpoint has to be common even in a soak with few kills.
  const fails = random() < (style === 'plain' ? 0.05 : 0.5);
  return {
    handler,
    args: [key, group, style, fails, 'x'.repeat(plan.padding)],
    description: key,
    priority: 1 + Math.floor(random() * 4),
    retries: 1,
    retryDelay: 2000,
    delay: random() < 0.05 ? 5000 : 0,
    ...(group && { group }),
    ...(random() < 0.5 && { id: key }),
  };
}

/** It kills its process three times, which has to cost it its one retry and no more. */
export const deadlyTask = (key) => ({
  handler: 'run',
  args: [key, '', 'deadly'],
  description: key,
  retries: 1,
  retryDelay: 2000,
});

/** The document has no id, so a file that is taken twice shows as two ids. */
export function dropFile(key, plan, random) {
  const root = siteRoot(plan, Math.floor(random() * plan.sites));
  const folder = join(root, random() < 0.5 ? 'pickup' : 'priority');
  const path = join(folder, `${key}.xml`);
  const argument = `<argument><value>${key}</value></argument>`;
  mkdirSync(folder, { recursive: true });
  writeFileSync(
    `${path}.part`,
    `<job><handler>run</handler><description>${key}</description>${argument}<timeout>600000</timeout></job>`,
  );
  renameSync(`${path}.part`, path);
}

/** All who look next find a stale lock, and several reclaim it at once. False if it was in flux. */
export function plantStaleLock(plan) {
  const lock = join(plan.folder, 'state', 'lock');
  try {
    mkdirSync(lock, { recursive: true });
    utimesSync(lock, 1, 1);
    return true;
  } catch (error) {
    if (error.code !== 'ENOENT') throw error;
    return false;
  }
}
