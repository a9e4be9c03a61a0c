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

/** The form before this page may have gone to another process, which cleared only its own cache. */
const afresh =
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
  ['overview', afresh(overviewPage)],
  ['problems', afresh(problemsPage)],
  ['jobs', jobsPage],
  ['job', jobPage],
  ['edit', editPage],
  ['add', addPage],
  ['reset', resetPage],
  ['history', historyPage],
  ['run', runPage],
  ['queue', afresh(queuePage)],
  ['task', taskPage],
  ['retry-all', retryAllPage],
  ['cancel-all', cancelAllPage],
  ['submit', submitPage],
]);
