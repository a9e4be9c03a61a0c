import type { AlertTest } from '../api/types.js';
import type { Engine } from '../engine/engine.js';
import type { Problem } from '../model/problem.js';
import { refusal } from '../model/refusal.js';
import { keepingAlive } from '../model/time.js';
import type { Channels } from './channels.js';
import { sendDirectly } from './direct.js';

const PROBLEM: Problem = {
  level: 'warning',
  kind: 'definition',
  message: 'This alert was sent on request, to show that alerts arrive. It reports no problem.',
};

/**
 * Calls each channel here and now. A task would wait for a pause to end and for the retries of real
 * alerts, and would stay in the queue if it failed.
 */
export async function sendTestAlert(engine: Engine, channels?: Channels): Promise<AlertTest[]> {
  if (!channels?.configured.length) {
    const where = engine.options.guest
      ? ", and export the site's cron from visitcron.config.js"
      : '';
    throw refusal(
      'conflict',
      `There is no channel to send an alert through. Give createCron the option "alerts", with an email, a url or a handler${where}`,
    );
  }
  const send = () =>
    sendDirectly(engine.executor, engine.options, channels, { state: 'test', problem: PROBLEM });
  // Dispatching lets the engine see that nothing runs any more.
  return keepingAlive(engine.detached(send).finally(() => engine.dispatch()));
}
