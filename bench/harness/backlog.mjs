import assert from 'node:assert/strict';
import { YEAR } from './inputs.mjs';

let skew = 0;

/** The `now` option of a cron that is given to `beginBacklog`. */
export const skewedNow = () => Date.now() + skew;

/** Has a minutely job miss two years. Gives a function that checks that they lasted, and ends them. */
export async function beginBacklog(cron, handler) {
  await cron.schedule({ id: 'minutely', schedule: '* * * * *', handler, catchUp: 'all' });
  skew += 2 * YEAR;
  return async () => {
    assert.ok((await cron.job('minutely')).backlog.slots > 0);
    await cron.remove('minutely');
  };
}
