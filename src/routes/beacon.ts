import type { Duration } from '../schedule/types.js';
import { checkOptions, parseBudget } from './options.js';
import { type AnyCron, type Reply, type Route, UNCACHEABLE } from './route.js';

export interface BeaconOptions {
  /** Do the due work before answering, for hosts that freeze the process after a response. */
  wait?: boolean;
  /** With `wait`, claim nothing new after this long. Runs in progress are still waited for. */
  budget?: Duration;
}

/** The same whatever was due, so that it tells a stranger nothing. */
const NOTHING: Reply = { status: 204, headers: UNCACHEABLE, body: '' };

export function createBeacon(cron: AnyCron, options: BeaconOptions = {}): Route<unknown> {
  checkOptions('beacon', cron, options, { wait: ['boolean'], budget: ['number', 'string'] });
  if (options.wait) return workingFirst(cron, parseBudget(options.budget));
  if (options.budget !== undefined) {
    throw new TypeError('The beacon option "budget" needs "wait: true"');
  }
  const { gate } = cron;
  return (request) => {
    if (gate.admits()) request.triggerAfter(gate);
    return NOTHING;
  };
}

function workingFirst({ gate }: AnyCron, budget: number | undefined): Route<unknown> {
  let working: Promise<Reply> | null = null;
  let workedAt = -Infinity;
  const done = () => {
    working = null;
    return NOTHING;
  };
  return (request) => {
    // A job that calls this route would wait for itself.
    if (gate.busy && request.header('user-agent') === 'visitcron') return NOTHING;
    if (working) return working;
    // The middleware may have taken the gate's regular look, and would spend it after the freeze.
    const stale = performance.now() - workedAt >= gate.lookEveryMs;
    if (!(gate.admits() || gate.busy || stale)) return NOTHING;
    workedAt = performance.now();
    working = gate.trigger('beacon', budget).then(done);
    return working;
  };
}
