import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { MAX_TASK_BYTES } from '../definitions/task-args.js';
import { parseTask } from '../definitions/task-input.js';
import type { Engine } from '../engine/engine.js';
import { newTaskRecord } from '../engine/tasks/records.js';
import { ALERT_TASK, type Alert, type AlertState } from '../model/alert.js';
import type { TaskRecord } from '../store/contract.js';
import type { Channels } from './channels.js';
import { type AlertPlan, NOTHING_TOLD } from './plan.js';

/** How long the process that has taken a sequence number gets to write the next state. */
const WINNER_MS = 2000;
const POLL_MS = 100;
/** A process that stalls must still find the receipt of the number that it read. */
const KEPT_RECEIPTS = 50;
/** The retries span about an hour. */
const POLICY = { priority: 'urgent', retries: 6, retryDelay: '1m', timeout: '1m' };

const receiptOf = (sequence: number) => `${ALERT_TASK}${sequence}`;

/**
 * Queues alerts once across all processes. The first task carries the receipt of the state's
 * sequence number, which the store accepts only once. Whoever wins that writes the next state.
 */
export class Outbox {
  constructor(
    private readonly engine: Engine,
    private readonly channels: Channels,
  ) {}

  /** As of the last poll. */
  get state(): AlertState {
    return this.engine.poller.settings.alerts ?? NOTHING_TOLD;
  }

  /** Gives false, and queues nothing, if another process has moved the state on from `from`. */
  async send(alerts: readonly Alert[], from: number, next: AlertPlan['next']): Promise<boolean> {
    const { store, poller } = this.engine;
    const [first, ...others] = alerts.flatMap((alert) => this.tasksOf(alert));
    let sequence = from;
    const wins = async () =>
      (await store.enqueue(first as TaskRecord, { receipt: receiptOf(sequence) })) === 'added';
    while (!(await wins())) {
      if (await this.movesOn(from)) return false;
      // The winner may have died before it had queued everything. A repeat is better than a loss.
      sequence++;
    }
    await Promise.all(others.map((task) => store.enqueue(task)));
    await store.configure({ alerts: { ...next, sequence: sequence + 1 } }, true);
    await poller.poll();
    await this.forgetReceipts(sequence - KEPT_RECEIPTS);
    return true;
  }

  private tasksOf(alert: Alert): TaskRecord[] {
    const { options, now } = this.engine;
    return [...this.channels.handlerNames].map(([channel, handler]) => {
      const input = {
        ...{ ...POLICY, handler, args: alert },
        id: ALERT_TASK + randomUUID(),
        group: ALERT_TASK + channel,
        description: `Alert by ${channel}`,
      };
      return newTaskRecord(parseTask(input, options.root, MAX_TASK_BYTES), false, now());
    });
  }

  private async movesOn(from: number): Promise<boolean> {
    for (let waited = 0; waited < WINNER_MS; waited += POLL_MS) {
      await sleep(POLL_MS);
      await this.engine.poller.poll();
      if (this.state.sequence !== from) return true;
    }
    return false;
  }

  private async forgetReceipts(before: number): Promise<void> {
    if (before <= 0) return;
    const { store } = this.engine;
    const isOld = (receipt: string) =>
      receipt.startsWith(ALERT_TASK) && Number(receipt.slice(ALERT_TASK.length)) < before;
    await store.forgetReceipts((await store.receipts()).filter(isOld));
  }
}
