// The attempts of one run, and what can be done about it.
import { currentRunOfJob } from '../../current-run.js';
import { isRetried, RUN_STATUSES, TRIGGERS } from '../../format.js';
import type { JobInfo, Run } from '../../index.js';
import { progressBar, stepList } from '../advance.js';
import {
  button,
  clip,
  facts,
  lockedBy,
  paged,
  textBlock,
  timeTag,
  zonedTime,
} from '../components.js';
import type { PageContext } from '../context.js';
import { type Content, type Html, html, link } from '../html.js';
import { cancelRunButton, openRunOf, whyNoRun } from '../job-components.js';
import { isJobBusy, isTaskBusy, type LivePage } from '../live.js';
import {
  durationOf,
  errorOf,
  goesOn,
  isAttempt,
  keyOf,
  latenessOf,
  STATUS_TONES,
  statusBadge,
  whySuspended,
} from '../runs.js';
import { taskButtons } from '../task-components.js';
import { HttpError } from '../types.js';

const SHOWN_ATTEMPTS = 10;

function retryOf(run: Run): string | false {
  if (isRetried(run)) return 'Another attempt follows this one';
  return STATUS_TONES[run.status] === 'bad' && 'No attempt follows by itself';
}

/** None says that nothing was written: history drops older output, and a kill the last lines. */
function noteOnOutput(run: Run): string | false {
  if (!isAttempt(run)) return 'This is no attempt: no code was started for it.';
  if (run.cancelling) return 'It has been told to stop, and its code has not ended yet.';
  if (run.status === 'interrupted') {
    return run.output
      ? 'It was interrupted, so its last lines may be missing.'
      : 'It was interrupted, and no output had been saved. It may have written some.';
  }
  return !run.output && (run.endedAt ? 'The history has no output of it.' : 'No output so far.');
}

function attempt(context: PageContext, run: Run, job: JobInfo | null, isCurrent: boolean): Html {
  const { status } = context;
  const timeOf = (at: Date, more = '') => [
    timeTag(at, status),
    more,
    job && zonedTime(at, job.timezone, status),
  ];
  const details = facts([
    ['Status', [statusBadge(run), whySuspended(context, run)]],
    ['Next attempt', isCurrent && goesOn(context, run)],
    ['Progress', progressBar(run)],
    ['Steps', stepList(run)],
    ['Retry', retryOf(run)],
    ['Due', timeOf(run.scheduledAt)],
    isAttempt(run)
      ? ['Started', timeOf(run.startedAt, `, by ${TRIGGERS[run.trigger]}`)]
      : ['Recorded', timeOf(run.startedAt)],
    ['Lateness', isAttempt(run) && latenessOf(run)],
    ['Duration', isAttempt(run) && durationOf(context, run)],
    ['Status or exit code', run.code !== null && String(run.code)],
    ['Run id', html`<code>${run.id}</code>`],
  ]);
  const title = isAttempt(run) ? `Attempt ${run.attempt}` : RUN_STATUSES[run.status];
  const error = textBlock(STATUS_TONES[run.status] === 'plain' ? 'Reason' : 'Error', errorOf(run));
  const note = noteOnOutput(run);
  return html`<section class="card" data-key="${keyOf(run)}"><h2>${title}</h2>${details}${error}${textBlock('Stack', run.stack)}${textBlock('Output', run.output)}${note && html`<p class="aside">${note}</p>`}</section>`;
}

type Controls = { tools: Content; isLive: boolean };

async function jobControls(context: PageContext, job: JobInfo, latest: Run): Promise<Controls> {
  const current = await currentRunOfJob(context.cron, job);
  const open = openRunOf(job, current);
  const isOpen = open === latest.id;
  const wentWrong = ['bad', 'plain'].includes(STATUS_TONES[latest.status]);
  const label = isOpen ? 'Retry now' : 'Run again';
  const whyNot =
    whyNoRun(context, job) ||
    (job.running ? 'The job is running.' : !!open && !isOpen && 'The job has another run waiting.');
  const again =
    lockedBy(whyNot, label, job.id) ||
    button(context, 'runAgain', label, { target: job.id, run: latest.id }, 'primary');
  return {
    tools: html`${wentWrong && again}${isOpen && cancelRunButton(context, job, current)}<a class="button" href="${link('job', { id: job.id })}">See the job</a>${wentWrong && whyNot && html`<small class="lock">${whyNot}</small>`}`,
    isLive: isOpen && isJobBusy(context, job),
  };
}

async function taskControls(context: PageContext, latest: Run): Promise<Controls> {
  const { id, status, startedAt } = latest;
  const task = await context.cron.task(id);
  // A task that has the id of one that has left the queue is not this run's.
  if (!task || status === 'succeeded' || task.addedAt > startedAt)
    return { tools: null, isLive: false };
  return {
    tools: html`${taskButtons(context, task, 'Run again')}<a class="button" href="${link('task', { id })}">See the task</a>`,
    isLive: isTaskBusy(context, task),
  };
}

export async function runPage(context: PageContext): Promise<LivePage> {
  const { cron, query } = context;
  const id = query.get('id') ?? '';
  const jobId = query.get('job');
  const { items, pager } = await paged(context, (paging) => cron.runs({ ...paging, id, jobId }), {
    size: SHOWN_ATTEMPTS,
  });
  const [latest] = Number(query.get('offset')) ? await cron.runs({ id, jobId, limit: 1 }) : items;
  if (!latest)
    throw new HttpError(404, `The history has no run "${id}". It keeps only the latest.`);
  const job = jobId === null ? null : await cron.job(jobId);
  const controls =
    jobId === null
      ? await taskControls(context, latest)
      : job && (await jobControls(context, job, latest));
  const isCurrent = (run: Run) => !!controls?.tools && keyOf(run) === keyOf(latest);
  return {
    title: `Run of ${jobId ?? clip(latest.description || id, 80)}`,
    section: 'history',
    isLive: latest.status === 'running' || controls?.isLive,
    tools: html`${controls?.tools}`,
    body: html`${items.map((run) => attempt(context, run, job, isCurrent(run)))}${pager}`,
  };
}
