import type { Connection, TaskQuery, TaskRecord } from './contract.js';

/** What one page holds at most, so that a small heap can go through any queue. */
export const TASK_PAGE = { limit: 200, maxBodies: 2_000_000 };

/**
 * The tasks that match, in the order added. Each page is read before the one in front of it is
 * given out, so the caller may remove or move the tasks that it gets. It ends early only if others
 * remove a whole page just after it was read.
 */
export async function* taskPages(
  store: Connection,
  { limit = Infinity, offset, ...filter }: Partial<TaskQuery> = {},
): AsyncGenerator<TaskRecord[]> {
  let left = limit;
  let page = await store.tasks({
    ...filter,
    ...TASK_PAGE,
    limit: Math.min(TASK_PAGE.limit, left),
    offset,
  });
  while (page.length > 0) {
    left -= page.length;
    const characters = page.reduce((sum, { body }) => sum + body.length, 0);
    const isFull = page.length >= TASK_PAGE.limit || characters >= TASK_PAGE.maxBodies;
    const next = left > 0 && isFull ? await pageAfter(store, filter, page) : [];
    yield page;
    page = next.slice(0, left);
  }
}

/** It goes on from the last task of the page that is still there. */
async function pageAfter(store: Connection, filter: Partial<TaskQuery>, page: TaskRecord[]) {
  const given = new Set(page.map(({ id }) => id));
  for (const { id } of page.toReversed()) {
    const next = await store.tasks({ ...filter, ...TASK_PAGE, after: id });
    if (next.length > 0 || (await store.tasks({ id, limit: 1 })).length > 0)
      return next.filter((task) => !given.has(task.id));
  }
  return [];
}
