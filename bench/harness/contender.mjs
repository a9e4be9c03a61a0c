import { openChild } from './child.mjs';
import { alternate, each } from './measure.mjs';
import { dropStore, newStore, startRedis } from './servers.mjs';

export const QUEUE_TRIALS = new URL('../queues/trial.mjs', import.meta.url).href;
/** The stores that the goals on throughput cover, by kind. */
export const STORE_NAMES = { file: 'File store', postgres: 'PostgreSQL store' };

/**
 * Calls a module's export in a fresh process, with the settings and what they ask for: an empty
 * store for `kind`, and a Redis of its own for `appendfsync`.
 */
export async function runContender(url, name, settings) {
  const store = settings.kind && (await newStore(settings.kind));
  const redis = settings.appendfsync && (await startRedis(settings.appendfsync));
  const child = openChild(url, settings.execPath);
  const result = await child.call(name, { ...settings, store, redis: redis?.address });
  await child.stop();
  await redis?.stop();
  if (store) await dropStore(store);
  return result;
}

/** A row for each store, of the same drain with two sets of options for `openCron`. */
export async function* drainRows({ ours, theirs, against, goal }) {
  const sides = { ours, theirs };
  for (const [kind, name] of Object.entries(STORE_NAMES)) {
    const trial = (side) =>
      runContender(QUEUE_TRIALS, 'drainTrial', { queue: 'visitcron', kind, options: sides[side] });
    const samples = await alternate(5, each(Object.keys(sides), trial));
    yield { work: `${name}: drain, 10 at once`, unit: 'tasks/s', ...samples, against, goal };
  }
}
