import type { Connection, TaskCursor, TaskQuery, TaskRecord } from './contract.js';

/** What one page holds at most, so that a small heap can go through any queue. */
export const TASK_PAGE = { limit: 200, maxBodies: 2_000_000 };

/**
 * The tasks that match, in the order added. Anyone may change the queue meanwhile: a task that
 * keeps its position and still matches is never skipped.
 */
export async function* taskPages(
  store: Connection,
  { limit = Infinity, offset, after, ...filter }: Partial<TaskQuery> = {},
): AsyncGenerator<TaskRecord[]> {
  let cursor: TaskCursor | undefined;
  for (let left = limit; left > 0; ) {
    const start = cursor === undefined ? { offset, after } : {};
    const query = { ...filter, ...start, ...TASK_PAGE, limit: Math.min(TASK_PAGE.limit, left) };
    const page = await store.taskPage(query, cursor);
    if (page.tasks.length > 0) yield page.tasks;
    if (page.cursor === undefined) return;
    cursor = page.cursor;
    left -= page.tasks.length;
  }
}
