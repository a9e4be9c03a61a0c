import type { Ending } from '../src/gate.js';
import type { Cron } from '../src/index.js';

/** For Koa 2 and 3. */
export function middleware(cron: Pick<Cron, 'gate'>) {
  const gate = cron?.gate;
  if (!gate) throw new TypeError('middleware takes the result of createCron()');
  return function visitcron<Result>(context: { res: Ending }, next: () => Result): Result {
    if (gate.admits()) gate.after(context.res, 'visit');
    return next();
  };
}
