// The attempts of one run, and what can be done about it.

import { currentRunOfJob } from '../../current-run.js';
import type { JobInfo, Run } from '../../index.js';
import { isJobBusy, isTaskBusy } from '../activity.js';
import { attemptCard } from '../components/attempt.js';
import { cancelRunButton, whyNoRun } from '../components/job-buttons.js';
import { taskButtons } from '../components/task.js';
import type { Page, PageContext } from '../context.js';
import { HttpError } from '../http-error.js';
import { openRunOf } from '../open-run.js';
import { hasFailed, keyOf, wasDropped } from '../run-facts.js';
import { button, linkButton, lockedButton } from '../ui/buttons.js';
import { clip, small } from '../ui/elements.js';
import { type Content, link } from '../ui/html.js';
import { paged } from '../ui/paging.js';

const SHOWN_ATTEMPTS = 10;

type Controls = { buttons: Content; isLive: boolean };

async function jobControls(context: PageContext, job: JobInfo, latest: Run): Promise<Controls> {
  const current = await currentRunOfJob(context.cron, job);
  const open = openRunOf(job, current);
  const isOpen = open === latest.id;
  const wentWrong = hasFailed(latest) || wasDropped(latest);
  const label = isOpen ? 'Retry now' : 'Run again';
  const whyNot =
    whyNoRun(context, job) ||
    (job.running ? 'The job is running.' : !!open && !isOpen && 'The job has another run waiting.');
  const again =
    lockedButton(whyNot, label, job.id) ||
    button(context, 'runAgain', label, { target: job.id, run: latest.id }, 'primary');
  return {
    buttons: [
      wentWrong && again,
      isOpen && cancelRunButton(context, job, current),
      linkButton('See the job', link('job', { id: job.id })),
      wentWrong && small(whyNot, 'lock'),
    ],
    isLive: isOpen && isJobBusy(context, job),
  };
}

async function taskControls(context: PageContext, latest: Run): Promise<Controls> {
  const { id, status, startedAt } = latest;
  const task = await context.cron.task(id);
  // An id can be used again, so a task that was added after this run began is another one.
  if (!task || status === 'succeeded' || task.addedAt > startedAt) {
    return { buttons: null, isLive: false };
  }
  return {
    buttons: [
      taskButtons(context, task, 'Run again'),
      linkButton('See the task', link('task', { id })),
    ],
    isLive: isTaskBusy(context, task),
  };
}

export async function runPage(context: PageContext): Promise<Page> {
  const { cron, query } = context;
  const id = query.get('id') ?? '';
  const jobId = query.get('job');
  const { items, pager } = await paged(context, (paging) => cron.runs({ ...paging, id, jobId }), {
    size: SHOWN_ATTEMPTS,
  });
  const [latest] = Number(query.get('offset')) ? await cron.runs({ id, jobId, limit: 1 }) : items;
  if (!latest) {
    throw new HttpError(404, `The history has no run "${id}". It keeps only the latest.`);
  }
  const job = jobId === null ? null : await cron.job(jobId);
  const controls =
    jobId === null
      ? await taskControls(context, latest)
      : job && (await jobControls(context, job, latest));
  const isCurrent = (run: Run) => !!controls?.buttons && keyOf(run) === keyOf(latest);
  return {
    title: `Run of ${jobId ?? clip(latest.description || id, 80)}`,
    section: 'history',
    isLive: latest.status === 'running' || controls?.isLive,
    buttons: controls?.buttons,
    body: [items.map((run) => attemptCard(context, run, job, isCurrent(run))), pager],
  };
}
