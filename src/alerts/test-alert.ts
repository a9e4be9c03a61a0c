import { randomUUID } from 'node:crypto';
import type { AlertChannel, AlertTest } from '../api/types.js';
import type { Engine } from '../engine/engine.js';
import type { AttemptResult, Claim } from '../engine/source.js';
import type { StepHost } from '../engine/steps/host.js';
import { ALERT_TASK } from '../model/alert.js';
import type { Problem } from '../model/problem.js';
import { refusal } from '../model/refusal.js';
import { keepingAlive } from '../model/time.js';
import { alertOf } from './alerter.js';
import type { Channels } from './channels.js';
import { maskText } from './secrets.js';

/** Someone is waiting for the answer, perhaps behind a proxy that gives up after half a minute. */
const POLICY = { timeout: 20_000, isolate: false };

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
  const test = async (channel: AlertChannel): Promise<AlertTest> => {
    const name = channels.handlerNames.get(channel);
    if (!name) return { channel, ok: false, error: channels.refusals.get(channel) ?? null };
    const { status, error } = await engine.detached(() => attempt(engine, name));
    if (status === 'succeeded') return { channel, ok: true, error: null };
    const why = error ?? 'Its handler began a sleep, which a test does not wait for';
    return { channel, ok: false, error: maskText(why, channels.secrets) };
  };
  const results = Promise.all(channels.configured.map(test));
  // Dispatching lets the engine see that nothing runs any more.
  await keepingAlive(results.then(() => engine.dispatch()));
  return results;
}

/** An attempt like any other, except that the store knows nothing of it. */
function attempt({ executor, options, me, now }: Engine, name: string): Promise<AttemptResult> {
  const at = now();
  const claim: Claim = {
    ...{ id: ALERT_TASK + randomUUID(), jobId: null, description: 'Test alert', trigger: 'manual' },
    ...{ scheduledAt: at, dueAt: at, startedAt: at, caughtUp: false },
    ...{ owner: me, attempt: 1, failures: 0, interruptions: 0, group: null, stored: null },
    action: { type: 'handler', name },
    args: alertOf(options.root, { state: 'test', problem: { ...PROBLEM } }),
  };
  const host: StepHost = {
    now,
    read: async () => [],
    write: async () => true,
    canOutwait: () => false,
    suspendedBy: () => null,
    giveWay: () => undefined,
  };
  return new Promise((resolve) =>
    executor.start(claim, POLICY, host, (_, result) => resolve(result)),
  );
}
