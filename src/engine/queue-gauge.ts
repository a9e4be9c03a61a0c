import type { EngineContext } from './context.js';

const EVERY_MS = 10 * 60_000;
const KEPT = 3;

/** Notes the length of a queue that has work due, so that `health()` can tell if it keeps growing. */
export async function noteQueueLength({ store, poller, now }: EngineContext): Promise<void> {
  const { queueLengths = [] } = poller.settings;
  if (Math.abs(now() - (queueLengths.at(-1)?.at ?? -Infinity)) < EVERY_MS) return;
  const { waiting } = (await store.inspect()).tasks;
  await poller.configure({ queueLengths: [...queueLengths, { at: now(), waiting }].slice(-KEPT) });
}
