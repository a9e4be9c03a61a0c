const thrownByUs = new WeakSet<object>();
let unwinding = 0;

function onUnhandled(reason: unknown): void {
  if (thrownByUs.has(reason as object) || process.listenerCount('unhandledRejection') > 1) return;
  // It is the app's own, so Node gets it back to deal with as it would have.
  process.off('unhandledRejection', onUnhandled);
  Promise.reject(reason);
}

/**
 * Code that starts two branches and awaits them in turn leaves the second's rejection unhandled,
 * which would end the site's process. That is ignored for `reason`, until the returned function is
 * called.
 */
export function tolerateUnhandled(reason: Error): () => void {
  thrownByUs.add(reason);
  unwinding++;
  process.off('unhandledRejection', onUnhandled).on('unhandledRejection', onUnhandled);
  return () =>
    setImmediate(() => {
      if (--unwinding === 0) process.off('unhandledRejection', onUnhandled);
    });
}
