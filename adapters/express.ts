import type { Ending } from '../src/gate.js';
import type { Cron } from '../src/index.js';

/** For Express 4 and 5, Connect and plain node:http, where `next` may be left out. */
export function middleware(cron: Pick<Cron, 'gate'>) {
  const gate = cron?.gate;
  if (!gate) throw new TypeError('middleware takes the result of createCron()');
  return function visitcron(_request: unknown, response: Ending, next?: () => void): void {
    if (gate.admits()) gate.after(response, 'visit');
    next?.();
  };
}
