import type {
  Addition,
  Admission,
  HandOver,
  Starts,
  TaskEnd,
  TaskOrder,
  TaskState,
  TaskWant,
} from '../contract.js';
import { roomUnder, withStarts } from '../limits.js';
import {
  admit,
  afterEnd,
  afterOrder,
  debounced,
  isHeldBy,
  recordOf,
  recordsCancel,
} from '../transitions.js';
import type { Entry } from './entry.js';
import type { History } from './history.js';
import type { SaveTable } from './save-table.js';
import type { TaskTable } from './task-table.js';

/** Applies the entries that change tasks to a ledger's tables, as ../transitions.ts says. */
export class TaskOperations {
  constructor(
    private readonly tasks: TaskTable,
    private readonly saves: SaveTable,
    private readonly history: History,
    private readonly receipts: Set<string>,
    private readonly starts: Map<string, Starts>,
  ) {}

  /** The id and attempts of each task that is best to claim. */
  pick(want: TaskWant): (readonly [string, number])[] {
    const { limits, now } = want;
    return this.tasks.pick(want, limits && ((kind) => this.roomFor(kind, limits, now)));
  }

  admit({ task, terms }: Addition, address: number, successorAddress: number): Admission {
    const { receipt, limit = Infinity } = terms ?? {};
    const { waiting, running } = this.tasks.counts;
    const receiptIsKept = receipt !== undefined && this.receipts.has(receipt);
    const existing = this.tasks.get(task.id);
    if (terms?.debounce && existing && existing.state !== 'failed') {
      const after = debounced(existing, task, terms.debounce.maxWait);
      const { successor } = after.task;
      if (successor) this.tasks.setSuccessor(existing, successor, address);
      else this.tasks.rewrite(after.task, task, address);
      return after.admission;
    }
    const admission = admit(receiptIsKept, existing, limit - waiting - running);
    if (receipt !== undefined && admission !== 'full') this.receipts.add(receipt);
    if (admission !== 'added') return admission;
    if (existing?.overrun) this.tasks.setSuccessor(existing, task, address);
    else this.tasks.add(task, address, successorAddress);
    if (existing?.state === 'failed') this.saves.drop('task', task.id);
    return admission;
  }

  /** The claimed tasks are read from the archive only if the entry is this process's own. */
  handOver(entry: Extract<Entry, { type: 'hand' }>, address: number, isOwn: boolean) {
    const { ends, claims, owner, now, limits } = entry;
    const result: HandOver = { accepted: [], claimed: [] };
    result.accepted = ends.map((end, i) => this.end(end, address + i, result));
    for (const [id, attempts] of claims) {
      // Another claim may have come between the pick and this entry.
      const kind = limits && this.tasks.get(id)?.kind;
      if (kind && this.roomFor(kind, limits, now) === 0) continue;
      if (!this.tasks.claim(id, attempts, owner, now)) continue;
      const rate = kind && limits[kind]?.rate;
      if (rate) this.starts.set(kind, withStarts(this.starts.get(kind) ?? [], rate, 1, now));
      const task = isOwn && this.tasks.load(id);
      if (task) result.claimed.push(task);
    }
    return result;
  }

  steer(id: string, order: TaskOrder): TaskState | null {
    const task = this.tasks.get(id);
    if (task === undefined) return null;
    const next = afterOrder(task, order);
    if (next === task) return task.state;
    if (next === null) this.tasks.remove(id);
    else if (task.state === 'failed') this.tasks.requeue(next);
    else this.tasks.replace(next);
    if (next === null) this.saves.drop('task', id);
    if (order.type === 'cancel' && recordsCancel(task)) this.history.add(order.run, task.awaited);
    return task.state;
  }

  private end(end: TaskEnd, address: number, result: HandOver): boolean {
    const task = this.tasks.get(end.id);
    if (task === undefined || !isHeldBy(task, end)) return false;
    const next = afterEnd(task, end);
    if (next === null) this.tasks.remove(end.id);
    else if (next === task.successor) this.tasks.promoteSuccessor(end.id);
    else this.tasks.replace(next, end.next?.notes && address);
    if (next === task.successor) result.hasSuccessors = true;
    if (next === null || next === task.successor) this.saves.drop('task', end.id);
    if (end.run) this.history.add(recordOf(end.run, task.cancelling), task.awaited);
    return true;
  }

  private roomFor(kind: string, limits: NonNullable<TaskWant['limits']>, now: number): number {
    const limit = limits[kind];
    if (limit === undefined) return Infinity;
    const running = this.tasks.ready.byKind.get(kind)?.counts.running ?? 0;
    return roomUnder(limit, running, this.starts.get(kind) ?? [], now);
  }
}
