// The soak's limits and debounced tasks.
export const RATE = { count: 5, window: 2000 };
export const CONCURRENCY = 2;
export const LIMITS = {
  rated: { rate: `${RATE.count}/${RATE.window}ms` },
  capped: { concurrency: CONCURRENCY },
};
/** Long enough for runs in several processes to meet. */
export const SLOW_RUN_MS = 20;

/** `key` tells the enqueues of one id apart. With `again`, its run enqueues the id once more. */
export const debouncedTask = (id, key, again) => ({
  id,
  handler: 'debounced',
  args: { key, again },
  debounce: 1000,
  maxWait: 3000,
  retries: 1,
});
