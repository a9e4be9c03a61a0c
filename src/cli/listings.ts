// Jobs, tasks, runs and problems as the lines of a table.
import { counted, failedSlotsInWords, SWITCHED_OFF, timestamp } from '../format.js';
import type { JobInfo, Problem, QueuedTask, Run, Status } from '../index.js';
import { formatDuration, formatProblem } from '../tools.js';
import { whyLeftToSite } from './left-to-site.js';
import { noteLines, type Row, table } from './table.js';
import { oneLine } from './text.js';

const joined = (...parts: (string | false | null)[]) => parts.filter(Boolean).join(', ');

function stateOf(job: JobInfo, now: Date): string {
  if (job.running) return 'running';
  if (!job.enabled) return 'disabled';
  if (job.problem && !whyLeftToSite(job)) return 'blocked';
  if (job.nextRunAt === null) return 'ended';
  return job.nextRunAt <= now ? 'due' : 'enabled';
}

function overrideOf({ declared, enabled, scheduleText }: JobInfo): string | null {
  if (declared === null) return null;
  const differences = [
    declared.enabled !== enabled && (declared.enabled ? 'enabled' : 'disabled'),
    declared.scheduleText !== scheduleText && declared.scheduleText,
  ].filter(Boolean);
  if (differences.length === 0) return 'Overridden until reset.';
  return `Overridden until reset. Its definition says: ${differences.join('; ')}`;
}

function errorNote({ failure, lastRun }: JobInfo): string | null {
  if (failure !== null) return `Failure: ${failure}`;
  return lastRun?.error ? `Last error: ${lastRun.error}` : null;
}

export function jobTable(jobs: JobInfo[], status: Status): string[] {
  const { timezone, now } = status;
  const rows = jobs.map((job): Row => {
    const { lastRun, nextRunAt, backlog, schedule } = job;
    const written = typeof schedule === 'string' ? ` (${schedule})` : '';
    return {
      cells: [
        job.id,
        stateOf(job, now),
        nextRunAt ? timestamp(nextRunAt, timezone) : '-',
        lastRun ? `${timestamp(lastRun.startedAt, timezone).slice(0, -3)} ${lastRun.status}` : '-',
        joined(job.scheduleText + written, job.timezone !== timezone && `in ${job.timezone}`),
      ],
      notes: [
        job.description,
        overrideOf(job),
        job.switchedOff && SWITCHED_OFF,
        backlog &&
          `${counted(backlog.slots, 'slot')} due since ${timestamp(backlog.since, timezone)}`,
        failedSlotsInWords(job, status),
        errorNote(job),
        job.problem && (whyLeftToSite(job) ?? `Problem: ${job.problem}`),
      ],
    };
  });
  return table(['JOB', 'STATE', 'NEXT RUN', 'LAST RUN', 'SCHEDULE'], rows, 'No jobs.');
}

export function taskTable(tasks: QueuedTask[], timezone: string): string[] {
  const rows = tasks.map((task): Row => {
    const action = joined(
      task.action.text,
      task.group !== null && `group ${task.group}`,
      task.attempt > 0 && `attempt ${task.attempt}`,
      task.state !== 'failed' && task.runAt && `not before ${timestamp(task.runAt, timezone)}`,
    );
    const { id, state, priority, addedAt, description, error } = task;
    const notes = [description !== task.action.text && description, error && `Error: ${error}`];
    return { cells: [id, state, priority, timestamp(addedAt, timezone), action], notes };
  });
  return table(['TASK', 'STATE', 'PRIORITY', 'ADDED', 'ACTION'], rows, 'No tasks.');
}

function runRow(run: Run, timezone: string, withStack = false): Row {
  const isByHand = run.trigger === 'manual';
  // A run by hand stands for a slot only if it makes up for one.
  const slot = joined(
    (!isByHand || run.caughtUp) && `for ${timestamp(run.scheduledAt, timezone)}`,
    isByHand && 'by hand',
  );
  const subject = joined(
    run.jobId === null ? `task ${run.id} (${run.description})` : `${run.jobId}, ${slot}`,
    run.attempt > 1 && `attempt ${run.attempt}`,
    run.code !== null && `code ${run.code}`,
    run.willRetry && 'will be retried',
  );
  const took = run.duration === null ? '-' : formatDuration(run.duration);
  return {
    cells: [timestamp(run.startedAt, timezone), run.status, took, subject],
    notes: [
      run.output,
      run.error && `Error: ${run.error}`,
      withStack && run.stack && `Stack: ${run.stack}`,
    ],
  };
}

export function runTable(runs: Run[], timezone: string, withStacks = false): string[] {
  const rows = runs.map((run) => runRow(run, timezone, withStacks));
  return table(['STARTED', 'STATUS', 'TOOK', 'RUN'], rows, 'No runs.');
}

/** One run with no table around it. */
export function runLines(run: Run, timezone: string): string[] {
  const { cells, notes } = runRow(run, timezone);
  return [cells.map(oneLine).join('  '), ...noteLines(notes)];
}

export function problemTable(problems: Problem[]): string[] {
  const rows = problems.map((problem) => ({ cells: [problem.level, formatProblem(problem)] }));
  return table(['LEVEL', 'PROBLEM'], rows, 'No problems.');
}
