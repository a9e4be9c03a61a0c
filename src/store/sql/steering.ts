import type { TaskState } from '../contract.js';
import type { Database } from './database.js';
import { emptyInbox } from './inbox.js';
import { countUntilRepeat, sharedWrites } from './shared-writes.js';
import { STATEMENT_LIMITS } from './statement-size.js';
import { type Steering, steerTasks } from './tasks.js';

/** Lets overlapping retries and cancels share a commit, up to one that names a task again. */
export function steeringBatcher(database: Database) {
  const size = (waiting: readonly Steering[]) =>
    countUntilRepeat(waiting.slice(0, STATEMENT_LIMITS.items), ({ id }) => id);
  return sharedWrites<Steering, TaskState | null>(size, async (orders) => {
    await emptyInbox(database);
    return database.transaction((transaction) => steerTasks(transaction, orders));
  });
}
