import type { Page, PageContext } from '../context.js';
import { addPage, editPage, submitPage } from './editors.js';
import { historyPage, runPage } from './history.js';
import { jobPage } from './job.js';
import { jobsPage } from './jobs.js';
import { overviewPage } from './overview.js';
import { problemsPage } from './problems.js';
import { queuePage } from './queue.js';
import { resetPage } from './reset.js';

/** By the `page` of the address. */
export const PAGES = new Map<string, (context: PageContext) => Promise<Page>>([
  ['overview', overviewPage],
  ['problems', problemsPage],
  ['jobs', jobsPage],
  ['job', jobPage],
  ['edit', editPage],
  ['add', addPage],
  ['reset', resetPage],
  ['history', historyPage],
  ['run', runPage],
  ['queue', queuePage],
  ['submit', submitPage],
]);
