import type { Engine } from '../engine/engine.js';
import type { actionOfKind } from '../engine/tasks/records.js';
import type { Action } from '../model/action.js';
import { refusal } from '../model/refusal.js';
import { didYouMean } from '../model/spelling.js';

/** A job's action, or as much of a task's as its kind tells. */
type RunAction = Action | ReturnType<typeof actionOfKind>;

/** A process that has the handler and is only just starting gets this long to say so. */
const UNKNOWN_MS = 10_000;

/**
 * For a caller who waits for a run. Gives a check to call at intervals, which rejects once the
 * run's handler has been unknown to all of the site's processes for a while. Null if the action is
 * no named handler.
 */
export function handlerWatch(
  { poller, traits }: Engine,
  action: RunAction | null | undefined,
  subject: string,
) {
  if (action?.type !== 'handler') return null;
  const { name } = action;
  let knownAt = performance.now();
  return async (): Promise<void> => {
    const isKnown = () => traits.knownHandlers.includes(name);
    // A store that gives no answer says nothing of other processes.
    if (isKnown() || (await poller.poll().then(isKnown, () => true))) knownAt = performance.now();
    else if (performance.now() - knownAt >= UNKNOWN_MS) {
      throw refusal(
        'unknown',
        `No process has the handler "${name}".${didYouMean(name, traits.knownHandlers)} ${subject} stays until one has it, or until it is cancelled.`,
      );
    }
  };
}
