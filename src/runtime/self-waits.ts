import { setTimeout as sleep } from 'node:timers/promises';
import type { Attempt } from '../engine/attempt.js';
import type { Engine } from '../engine/engine.js';

/** A run that is still going this long after it called `close()` or `runDue()` may be awaiting it. */
const CALLER_MS = 500;

/** Keeps a handler that awaits `close()` or `runDue()` from waiting for itself. */
export class SelfWaits {
  /** The runs that are waiting for one of those calls. */
  private readonly callers = new Set<Attempt>();

  constructor(private readonly engine: Engine) {}

  /**
   * `done` waits for every run, so a handler that awaited it would hang until its timeout. If the
   * call comes from a handler that has not ended soon after, it waits only for the other runs.
   */
  exceptForCaller(done: Promise<void>): Promise<void> {
    const { executor, dispatcher } = this.engine;
    const { caller } = executor;
    if (caller === undefined) return done;
    const isWaiting = (run: Attempt) =>
      this.callers.has(run) || dispatcher.permits.lenders.has(run);
    const othersEnded = async () => {
      this.engine.dispatch();
      while (dispatcher.isStarting || ![...executor.active].every(isWaiting)) await sleep(20);
    };
    const unblock = async () => {
      await sleep(CALLER_MS, null, { ref: false });
      if (caller.result !== null) return done;
      this.callers.add(caller);
      // Work that is due may need the caller's permit.
      const lender = dispatcher.isClosing ? undefined : caller;
      await dispatcher.permits.lend(lender, sleep(0).then(othersEnded));
      this.callers.delete(caller);
    };
    return Promise.race([done, unblock()]);
  }
}
