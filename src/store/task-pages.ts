import type { Connection, TaskQuery, TaskRecord } from './contract.js';

/** A page that fits a small heap, however large the tasks are. */
export const TASK_PAGE = { limit: 200, maxBodies: 2_000_000 };

/** Walks the tasks in the order added. It ends early if the last task of a page is removed. */
export async function* taskPages(
  from: Connection,
  query: Pick<TaskQuery, 'state' | 'kind' | 'group' | 'after'> = {},
): AsyncGenerator<TaskRecord[]> {
  let page = await from.tasks({ ...query, ...TASK_PAGE });
  while (page.length > 0) {
    yield page;
    page = await from.tasks({ ...query, ...TASK_PAGE, after: page.at(-1)?.id });
  }
}
