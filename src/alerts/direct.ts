// Sends an alert here and now, with no task in the store.

import { randomUUID } from 'node:crypto';
import type { AlertChannel, AlertTest } from '../api/types.js';
import type { Executor } from '../engine/executor.js';
import type { AttemptResult, Claim } from '../engine/source.js';
import type { StepWorker } from '../engine/steps/contract.js';
import { ALERT_TASK, type Alert } from '../model/alert.js';
import { alertOf } from './alerter.js';
import type { Channels } from './channels.js';
import type { Message } from './plan.js';
import { maskText } from './secrets.js';

/** Someone may be waiting for the answer, behind a proxy that gives up after half a minute. */
const POLICY = { timeout: 20_000, isolate: false };

/** Gives each channel one attempt, and says how each fared. */
export function sendDirectly(
  executor: Executor,
  { root, now }: { root: string; now(): number },
  channels: Channels,
  message: Message,
): Promise<AlertTest[]> {
  const send = async (channel: AlertChannel): Promise<AlertTest> => {
    const name = channels.handlerNames.get(channel);
    if (!name) return { channel, ok: false, error: channels.refusals.get(channel) ?? null };
    const alert = alertOf(root, structuredClone(message));
    const { status, error } = await attempt(executor, name, alert, now);
    if (status === 'succeeded') return { channel, ok: true, error: null };
    const why = error ?? 'Its handler began a sleep, which this alert cannot wait for';
    return { channel, ok: false, error: maskText(why, channels.secrets) };
  };
  return Promise.all(channels.configured.map(send));
}

/** An attempt like any other, except that the store knows nothing of it. */
function attempt(executor: Executor, name: string, args: Alert, now: () => number) {
  const at = now();
  const claim: Claim = {
    ...{ id: ALERT_TASK + randomUUID(), jobId: null, description: 'Alert', trigger: 'manual' },
    ...{ scheduledAt: at, dueAt: at, startedAt: at, caughtUp: false },
    ...{ owner: '', attempt: 1, failures: 0, interruptions: 0, group: null, stored: null },
    action: { type: 'handler', name },
    args,
  };
  const worker: StepWorker = {
    now,
    read: async () => [],
    write: async () => true,
    mayWaitForStore: () => false,
    suspendedBy: () => null,
    giveWay: () => undefined,
    reportMisuse() {},
  };
  return new Promise<AttemptResult>((resolve) =>
    executor.start(claim, POLICY, worker, (_, result) => resolve(result)),
  );
}
