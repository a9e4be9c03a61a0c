import { setTimeout } from 'node:timers/promises';
import type { Health } from '../index.js';
import { checkOptions } from './options.js';
import { answeringPings } from './pings.js';
import { type AnyCron, gateOf, type Route, UNCACHEABLE } from './route.js';

export interface StatusOptions<Request> {
  /**
   * Who is also told the problems, which hold job names, paths and errors: everyone, or the
   * requests for which the function gives `true`. Nobody by default.
   */
  details?: boolean | ((request: Request) => unknown);
}

/** However many ask, the store is examined at most this often. */
const CACHE_MS = 1000;
/** A store that hangs has to show as 503, and not pile up requests. */
const TIMEOUT_MS = 5000;
const TIMED_OUT: Health = {
  ok: false,
  problems: [
    { level: 'error', kind: 'store', message: 'The store has not answered in 5 seconds.' },
  ],
};
const HEADERS = {
  ...UNCACHEABLE,
  'content-type': 'application/json; charset=utf-8',
  'x-content-type-options': 'nosniff',
};

export function createStatus<Request>(
  cron: AnyCron,
  options: StatusOptions<Request> = {},
): Route<Request> {
  const gate = gateOf(cron, 'status');
  checkOptions('status', options, { details: ['boolean', 'function'] });
  const { details = false } = options;
  const health = cachedHealth(cron);
  return answeringPings(gate, async (request) => {
    if (gate.admits()) request.triggerAfter(gate);
    const shown = typeof details === 'function' ? await details(request.native) : details;
    const { ok, problems } = await health();
    const body = JSON.stringify(shown === true ? { ok, problems } : { ok });
    return { status: ok ? 200 : 503, headers: HEADERS, body };
  });
}

function cachedHealth(cron: AnyCron): () => Promise<Health> {
  let latest: Promise<Health>;
  let freshUntil = -Infinity;
  return () => {
    if (performance.now() < freshUntil) return latest;
    freshUntil = Infinity;
    const examined = cron.health().finally(() => (freshUntil = performance.now() + CACHE_MS));
    latest = Promise.race([examined, setTimeout(TIMEOUT_MS, TIMED_OUT, { ref: false })]);
    return latest;
  };
}
