import type { TaskRecord } from '../../store/contract.js';
import { CLOCK_STEP_MS } from '../jobs/setups.js';
import type { Mirror } from '../mirror.js';
import { bodyOf } from './records.js';

const PAGE = 1000;

/** Makes retries due that a clock far ahead of this one has put off. A caller's `runAt` stands. */
export async function rewindRetries(mirror: Mirror, now: number): Promise<void> {
  const isPutOff = (task: TaskRecord) =>
    task.failures > 0 && task.runAt > now + CLOCK_STEP_MS + bodyOf(task).retryDelay;
  let after: string | undefined;
  do {
    const tasks = await mirror.store.tasks({ state: 'waiting', after, limit: PAGE });
    for (const { id } of tasks.filter(isPutOff))
      await mirror.store.steerTask(id, { type: 'retry' });
    after = tasks[PAGE - 1]?.id;
  } while (after !== undefined);
  await mirror.poll();
}
