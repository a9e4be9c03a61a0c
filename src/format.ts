// How the command line and the admin page word times, lengths of time, counts and states.

import type { JobInfo, Progress, QueuedTask, Run, RunStatus, Status, Trigger } from './index.js';
import { zoneNamed } from './schedule/zone.js';
import { formatDuration } from './tools.js';

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export const RUN_STATUSES: Record<RunStatus, string> = {
  running: 'Running',
  succeeded: 'Succeeded',
  failed: 'Failed',
  timedOut: 'Timed out',
  interrupted: 'Interrupted',
  suspended: 'Suspended',
  cancelled: 'Cancelled',
  skipped: 'Skipped',
};

export const TASK_STATES: Record<QueuedTask['state'], string> = {
  waiting: 'Waiting',
  running: 'Running',
  spilled: 'Spilled',
  failed: 'Failed',
};

export const STEP_STATES: Record<Run['steps'][number]['state'], string> = {
  begun: 'Begun',
  sleeping: 'Sleeping',
  done: 'Done',
};

/** Each follows the word "suspended". */
const SUSPENSIONS: Record<NonNullable<Run['suspendedBy']>, string> = {
  sleep: 'for a sleep',
  stop: 'as its process stopped',
  budget: 'as the budget ran out',
  pause: 'by a pause',
};

/** Each follows the word "by". */
export const TRIGGERS: Record<Trigger, string> = {
  visit: 'a visit',
  beacon: 'the beacon',
  timer: 'the timer',
  cli: 'the command line',
  enqueue: 'the queue',
  api: "the site's code",
  manual: 'hand',
};

export const SWITCHED_OFF = 'The site has none of its options on.';

/** Follows the words that name the task. */
export const DUPLICATE_TASK = 'is in the queue already, so nothing was added.';

/** By the name of the cron's method: what it acts on, and what has happened to that. */
const CHANGES = {
  enable: ['job', 'is enabled'],
  disable: ['job', 'is disabled'],
  edit: ['job', 'was saved'],
  reset: ['job', 'is as its definition says again'],
  schedule: ['job', 'was added'],
  remove: ['job', 'was removed'],
  cancelRun: ['run of the job', 'is being cancelled'],
  retryFailed: ['failed slots of the job', 'will be run again'],
  dismissFailed: ['failures of the job', 'were dismissed'],
  enqueue: ['task', 'was submitted'],
  retryTask: ['task', 'is due now'],
  cancelTask: ['task', 'was cancelled'],
};
export type Change = keyof typeof CHANGES;

/** Such as `The job "backup" is disabled.` */
export function confirmation(change: Change, id?: string): string {
  const [subject, result] = CHANGES[change];
  return `The ${subject}${id === undefined ? '' : ` "${id}"`} ${result}.`;
}

export const capitalized = (word: string) => word.charAt(0).toUpperCase() + word.slice(1);

/** Such as `a, b and c`. */
export const listed = (items: string[]) => new Intl.ListFormat('en-GB').format(items);

/** Such as `1,200` or, with a noun, `1,200 jobs`. */
export function counted(count: number, noun = ''): string {
  return `${count.toLocaleString('en-US')}${noun && ` ${noun}${count === 1 ? '' : 's'}`}`;
}

/** Such as `1h 30m`, which `parseDuration` reads back exactly. */
export const exactDuration = (ms: number) => formatDuration(ms).replace(/(?<=[a-z])(?=\d)/g, ' ');

const ROUNDING: [from: number, unit: number][] = [
  [10 * DAY, DAY],
  [DAY, HOUR],
  [10 * MINUTE, MINUTE],
  [1000, 1000],
];

/** In at most two units. */
export function roughDuration(ms: number): string {
  const unit = ROUNDING.find(([from]) => ms >= from)?.[1] ?? 1;
  return ms < 1 ? '0ms' : exactDuration(Math.round(ms / unit) * unit);
}

/** Such as `in 5m` or `2h 10m ago`. */
export function relativeTime(at: Date, now: Date): string {
  const ms = Math.abs(at.getTime() - now.getTime());
  if (ms < 1000) return 'just now';
  const length = roughDuration(ms < MINUTE ? ms : Math.round(ms / MINUTE) * MINUTE);
  return at > now ? `in ${length}` : `${length} ago`;
}

/** What a clock in the zone shows, as a date to be read with the UTC methods. */
export function wallDate(at: Date | number, timeZone: string): Date {
  return new Date(zoneNamed(timeZone).toWall(Number(at)));
}

/** Such as `GMT+01:00`. */
export function utcOffset(at: Date | number, timeZone: string): string {
  const ms = wallDate(at, timeZone).getTime() - Number(at);
  if (ms === 0) return 'GMT';
  const size = new Date(Math.abs(ms)).toISOString().slice(11, 19);
  return `GMT${ms < 0 ? '-' : '+'}${size.replace(/:00$/, '')}`;
}

/** Such as `2027-02-14 18:30:00`. */
export function timestamp(at: Date | number, timeZone: string): string {
  return wallDate(at, timeZone).toISOString().slice(0, -5).replace('T', ' ');
}

/** A slot in its job's zone, as it is typed to run it. A zone that is not the site's is named. */
export function slotInWords(at: Date, { timezone }: JobInfo, site: Viewpoint): string {
  if (timezone === site.timezone) return timestamp(at, timezone);
  try {
    return `${timestamp(at, timezone)} (${timezone})`;
  } catch {
    // A job from another host may have a zone that this one does not know.
    return at.toISOString();
  }
}

/** Such as `1 failed slot, 2027-02-01 06:00:00`. Null if the job has none. */
export function failedSlotsInWords(job: JobInfo, site: Viewpoint): string | null {
  if (!job.failedSlots) return null;
  const { count, first, last } = job.failedSlots;
  const [from, to] = [first, last].map((slot) => slotInWords(slot, job, site));
  return `${counted(count, 'failed slot')}, ${count === 1 ? from : `from ${from} to ${to}`}`;
}

/** The moment and the zone from which times are seen. A cron's status is one. */
export type Viewpoint = Pick<Status, 'now' | 'timezone'>;

/** Such as `Mon 5 Jan, 14:30`, with the year if it is another, and the seconds unless they are 0. */
export function shortTime(at: Date, { now, timezone }: Viewpoint): string {
  const [weekday, day, month, year, time = ''] = wallDate(at, timezone).toUTCString().split(/,? /);
  const isThisYear = Number(year) === wallDate(now, timezone).getUTCFullYear();
  const date = `${weekday} ${Number(day)} ${month}${isThisYear ? '' : ` ${year}`}`;
  return `${date}, ${time.replace(/:00$/, '')}`;
}

/** From 0 to 1, though a run may report more than its total, or a total of 0. */
export const shareOf = ({ done, total }: Progress) => (done >= total ? 1 : done / total);

/** Such as `300 of 1,200 (25%)`. */
export function progressInWords(progress: Progress): string {
  const { done, total } = progress;
  // Multiplying first keeps 29 of 100 from coming out as 28%.
  const percent = done >= total ? 100 : Math.floor((done * 100) / total);
  return `${counted(done)} of ${counted(total)} (${percent}%)`;
}

/** What shows how far a run has come. */
export type RunProgress = Pick<Run, 'id' | 'jobId' | 'progress' | 'steps' | 'stepsDone'>;

/** Such as `2 steps done, at "send"`. Empty for a run with no steps. */
export function stepsInWords({ steps, stepsDone }: RunProgress): string {
  const open = steps.findLast(({ state }) => state !== 'done');
  const parts = [
    stepsDone > 0 && `${counted(stepsDone, 'step')} done`,
    open && `at "${open.name}"`,
  ];
  return parts.filter(Boolean).join(', ');
}

/** A run's progress and its steps. Empty if it has neither. */
export function runProgressInWords(run: RunProgress): string {
  return [run.progress && progressInWords(run.progress), stepsInWords(run)]
    .filter(Boolean)
    .join(', ');
}

/** Follows the word "suspended", and holds for past attempts too. Null if it was not suspended. */
export function suspensionInWords(
  { suspendedBy, resumesAt }: Pick<Run, 'suspendedBy' | 'resumesAt'>,
  time: (at: Date) => string,
): string | null {
  if (suspendedBy === null) return null;
  const until = suspendedBy === 'sleep' && resumesAt ? ` until ${time(resumesAt)}` : '';
  return SUSPENSIONS[suspendedBy] + until;
}

/** `willRetry` is also true of a suspended attempt, whose run goes on with no retry. */
export const isRetried = ({ willRetry, status }: Run) => willRetry && status !== 'suspended';
