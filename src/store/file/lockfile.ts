import type * as Lockfile from 'proper-lockfile';

type SignalExitState = { __signal_exit_emitter__?: { count: number } };

let lockfile: typeof Lockfile | undefined;

/**
 * Loads proper-lockfile without the signal listeners that it adds through signal-exit. They would
 * end an app in the middle of its own `once('SIGTERM')` handler, and keep SIGTERM from ending one
 * whose event loop is blocked. All they would do for us is remove a lock that soon goes stale.
 */
export function loadLockfile(): typeof Lockfile {
  if (lockfile) return lockfile;
  const emitter: NodeJS.EventEmitter = process;
  const before = new Set(emitter.eventNames().flatMap((name) => emitter.listeners(name)));
  const added = () =>
    emitter.eventNames().flatMap((name) =>
      emitter
        .listeners(name)
        .filter((listener) => String(name).startsWith('SIG') && !before.has(listener))
        .map((listener) => ({ name, listener: listener as () => void })),
    );

  lockfile = require('proper-lockfile') as typeof Lockfile;
  if (added().length > 0) (require('signal-exit') as { unload(): void }).unload();
  // Any that are left belong to a copy of signal-exit that only proper-lockfile can reach.
  const left = added();
  for (const { name, listener } of left) emitter.removeListener(name, listener);
  const shared = (process as SignalExitState).__signal_exit_emitter__;
  if (left.length > 0 && shared) shared.count--;
  return lockfile;
}
