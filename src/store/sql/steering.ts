import type { TaskState } from '../contract.js';
import type { Database } from './database.js';
import { emptyInbox } from './inbox.js';
import { STATEMENT_LIMITS, sharedWrites } from './statement-size.js';
import { type Steering, steerTasks } from './tasks.js';

/** Lets overlapping retries and cancels share a commit, up to one that names a task again. */
export function steeringBatcher(database: Database) {
  const size = (waiting: readonly Steering[]) => {
    const seen = new Set<string>();
    const first = waiting.slice(0, STATEMENT_LIMITS.items);
    const repeat = first.findIndex(({ id }, index) => seen.add(id).size === index);
    return repeat < 0 ? first.length : repeat;
  };
  return sharedWrites<Steering, TaskState | null>(size, async (orders) => {
    await emptyInbox(database);
    return database.transaction((transaction) => steerTasks(transaction, orders));
  });
}
