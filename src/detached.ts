import { AsyncResource } from 'node:async_hooks';

/** Where a resource keeps the values of `AsyncLocalStorage`: up to Node 22, and from Node 24 on. */
const CONTEXT_KEYS = ['kResourceStore', 'context_frame'];

const resource = new AsyncResource('visitcron');
// A framework may load this file inside the first request, and Node has no call that leaves a context.
for (const key of Object.getOwnPropertySymbols(resource)) {
  if (CONTEXT_KEYS.includes(key.description as string)) Reflect.set(resource, key, undefined);
}

/** Runs `work` in an async context that has none of a visitor's `AsyncLocalStorage` values. */
export const detached = <T>(work: () => T): T => resource.runInAsyncScope(work);
