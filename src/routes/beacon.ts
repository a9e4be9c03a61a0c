import type { Gate } from '../gate.js';
import { PING_HEADER } from '../model/ping.js';
import type { Duration } from '../schedule/types.js';
import { checkOptions, parseBudget } from './options.js';
import { answeringPings } from './pings.js';
import { type AnyCron, gateOf, type Reply, type Route, UNCACHEABLE } from './route.js';

export interface BeaconOptions {
  /** Do the due work before answering, for hosts that freeze the process after a response. */
  wait?: boolean;
  /** With `wait`, claim nothing new after this long. Runs in progress are still waited for. */
  budget?: Duration;
}

/** The same whatever was due, so that it tells a stranger nothing. */
const NO_CONTENT: Reply = { status: 204, headers: UNCACHEABLE, body: '' };

export function createBeacon(cron: AnyCron, options: BeaconOptions = {}): Route {
  const gate = gateOf(cron, 'beacon');
  checkOptions('beacon', options, { wait: ['boolean'], budget: ['number', 'string'] });
  if (options.wait) return answeringPings(gate, answerAfterWork(gate, parseBudget(options.budget)));
  if (options.budget !== undefined) {
    throw new TypeError('The beacon option "budget" needs "wait: true"');
  }
  return answeringPings(gate, (request) => {
    // A process that was stopped with work left sends one last ping, which must not be passed over.
    if (gate.admits() || request.header(PING_HEADER)) request.triggerAfter(gate);
    return NO_CONTENT;
  });
}

function answerAfterWork(gate: Gate, budget: number | undefined): Route {
  let working: Promise<unknown> | null = null;
  let workedAt = -Infinity;
  return async (request) => {
    // A job that calls this route would wait for itself.
    if (gate.busy && request.header('user-agent') === 'visitcron') return NO_CONTENT;
    // The gate admits one request a second when nothing is due. If the middleware got that one,
    // its trigger would come after the response, when the host has frozen the process.
    const stale = performance.now() - workedAt >= gate.lookEveryMs;
    if (!working && (gate.admits() || gate.busy || stale)) {
      workedAt = performance.now();
      working = gate.trigger('beacon', budget).then(() => (working = null));
    }
    await working;
    return NO_CONTENT;
  };
}
