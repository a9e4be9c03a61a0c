import { perform } from '../actions/perform.js';
import { Executor, type ExecutorOptions } from '../engine/executor.js';
import type { Options } from '../options.js';
import { Channels } from './channels.js';
import { sendDirectly } from './direct.js';
import type { Message } from './plan.js';
import { maskText } from './secrets.js';

/**
 * Tells that the store is down, or is back. It needs no engine, as there is none while the store
 * cannot be opened. True if any channel has taken the alert.
 */
export async function sendOutageAlert(
  { alerts = {}, handlers = {}, root, context }: Options & { root: string },
  services: Pick<ExecutorOptions, 'enqueue' | 'reporter'> & { now(): number },
  { state, problem: found }: Message,
): Promise<boolean> {
  const { enqueue, reporter, now } = services;
  const channels = new Channels(alerts, handlers);
  const executor = new Executor({
    ...{ root, context, enqueue, reporter, perform },
    ...{ handlers: channels.handlers, middleware: [], scriptHost: null },
  });
  const problem = { ...found, message: maskText(found.message, channels.secrets) };
  const results = await sendDirectly(executor, { root, now }, channels, { state, problem });
  executor.close();
  for (const { channel, error } of results.filter(({ ok }) => !ok)) {
    const message = `The alert about the store could not be sent by ${channel}: ${error}`;
    reporter.problem({ level: 'warning', kind: 'store', message });
  }
  return results.some(({ ok }) => ok);
}
