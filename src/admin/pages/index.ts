import type { Page, PageContext } from '../context.js';
import { cancelAllPage, retryAllPage } from './all-tasks.js';
import { addPage, editPage, submitPage } from './editors.js';
import { historyPage } from './history.js';
import { jobPage } from './job.js';
import { jobsPage } from './jobs.js';
import { overviewPage } from './overview.js';
import { problemsPage } from './problems.js';
import { queuePage } from './queue.js';
import { resetPage } from './reset.js';
import { runPage } from './run.js';
import { taskPage } from './task.js';

type Show = (context: PageContext) => Promise<Page>;

/**
 * After a form, the page gets fresh health and counts. The form may have gone to another process,
 * which cleared only its own cache.
 */
const withFreshHealth =
  (show: Show): Show =>
  async (context) => {
    if (context.notice) {
      context.health.clear();
      context.status = await context.health.status();
    }
    return show(context);
  };

/** By the `page` of the address. */
export const PAGES = new Map<string, Show>([
  ['overview', withFreshHealth(overviewPage)],
  ['problems', withFreshHealth(problemsPage)],
  ['jobs', jobsPage],
  ['job', jobPage],
  ['edit', editPage],
  ['add', addPage],
  ['reset', resetPage],
  ['history', historyPage],
  ['run', runPage],
  ['queue', withFreshHealth(queuePage)],
  ['task', taskPage],
  ['retry-all', retryAllPage],
  ['cancel-all', cancelAllPage],
  ['submit', submitPage],
]);
