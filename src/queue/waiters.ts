import type { Execution } from '../engine/execution.js';
import { refusal } from '../model/refusal.js';
import type { Task } from '../model/task.js';

/** Which of this process's runs wait for which tasks, to refuse a wait that could never end. */
export class Waiters {
  private readonly byTask = new Map<string, Set<{ caller: Execution }>>();

  /** Gives a function that ends the wait. */
  add(caller: Execution, id: string): () => void {
    const wait = { caller };
    const waits = this.byTask.get(id) ?? new Set();
    this.byTask.set(id, waits.add(wait));
    return () => {
      waits.delete(wait);
      if (waits.size === 0) this.byTask.delete(id);
    };
  }

  check(caller: Execution, task: Task): void {
    // It grows as it is walked, by the runs that cannot end before the caller does.
    const held = new Set([caller]);
    for (const { facts, group, ending } of held) {
      if (facts.jobId !== null || ending !== null) continue;
      if (task.group !== null && group === task.group) {
        throw refusal(
          'conflict',
          `A task of group "${group}" cannot wait for another of that group, which would start only after it has ended`,
        );
      }
      if (facts.id === task.id) {
        throw refusal('conflict', `Task "${task.id}" cannot wait for itself. Use another id`);
      }
      for (const wait of this.byTask.get(facts.id) ?? []) held.add(wait.caller);
    }
  }
}
