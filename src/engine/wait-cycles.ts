import { refusal } from '../model/refusal.js';
import type { Task } from '../model/task.js';
import type { Limit } from '../store/contract.js';
import type { Attempt } from './attempt.js';
import { kindOf } from './tasks/records.js';

/** Which of this process's runs wait for which others, to refuse a wait that could never end. */
export class WaitCycles {
  private readonly byRun = new Map<string, Attempt[]>();

  constructor(private readonly limits: Readonly<Record<string, Limit>>) {}

  /** Gives a function that ends the wait. */
  add(caller: Attempt, id: string): () => void {
    const callers = this.byRun.get(id) ?? [];
    this.byRun.set(id, callers);
    callers.push(caller);
    return () => {
      callers.splice(callers.indexOf(caller), 1);
      if (callers.length === 0) this.byRun.delete(id);
    };
  }

  /** Throws if the task could start only after the caller has ended. */
  check(caller: Attempt, task: Task): void {
    // It grows as it is walked, by the runs that cannot end before the caller does.
    const held = new Set([caller]);
    const kind = kindOf(task.action);
    let places = this.limits[kind]?.concurrency ?? Infinity;
    for (const { claim, result } of held) {
      if (result !== null) continue;
      if (claim.jobId === null && kindOf(claim.action) === kind && --places === 0) {
        throw refusal(
          'conflict',
          "A task cannot wait for another of its handler, since that handler's concurrency limit would never let it start",
        );
      }
      if (task.group !== null && claim.group === task.group) {
        throw refusal(
          'conflict',
          `A task of group "${task.group}" cannot wait for another of that group, which would start only after it has ended`,
        );
      }
      if (claim.jobId === null && claim.id === task.id) {
        throw refusal('conflict', `Task "${task.id}" cannot wait for itself. Use another id`);
      }
      for (const waiting of this.byRun.get(claim.id) ?? []) held.add(waiting);
    }
  }
}
