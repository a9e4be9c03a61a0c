// Jobs, tasks, runs and problems as the lines of a table.
import { currentRunOfJob, currentRunOfTask, progressOfTask, sleepsUntil } from '../current-run.js';
import {
  counted,
  failedSlotsInWords,
  isRetried,
  type RunProgress,
  runProgressInWords,
  SWITCHED_OFF,
  suspensionInWords,
  timestamp,
} from '../format.js';
import type { Cron, JobInfo, Problem, QueuedTask, Run, Status } from '../index.js';
import { formatDuration, formatProblem } from '../tools.js';
import { whyLeftToSite } from './left-to-site.js';
import { noteLines, type Row, table } from './table.js';
import { oneLine } from './text.js';

const joined = (...parts: (string | false | null)[]) => parts.filter(Boolean).join(', ');

/** A step's name may have line breaks. */
function progressNote(run: RunProgress | null): string | null {
  const words = run && oneLine(runProgressInWords(run));
  return words && `Progress: ${words}`;
}

function suspensionNote(run: Parameters<typeof suspensionInWords>[0] | null, timezone: string) {
  const words = run && suspensionInWords(run, (at) => timestamp(at, timezone));
  return words && `Suspended ${words}`;
}

function stateOf(job: JobInfo, current: Run | null, now: Date): string {
  if (job.running) return current?.cancelling ? 'cancelling' : 'running';
  if (job.enabled && current?.suspendedBy)
    return sleepsUntil(current, now) ? 'sleeping' : 'suspended';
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

export async function jobTable(cron: Cron, jobs: JobInfo[], status: Status): Promise<string[]> {
  const { timezone, now } = status;
  const currentRuns = await Promise.all(jobs.map((job) => currentRunOfJob(cron, job)));
  const rows = jobs.map((job, index): Row => {
    const current = currentRuns[index] ?? null;
    const { lastRun, nextRunAt, backlog, schedule } = job;
    const written = typeof schedule === 'string' ? ` (${schedule})` : '';
    return {
      cells: [
        job.id,
        stateOf(job, current, now),
        nextRunAt ? timestamp(nextRunAt, timezone) : '-',
        lastRun ? `${timestamp(lastRun.startedAt, timezone).slice(0, -3)} ${lastRun.status}` : '-',
        joined(job.scheduleText + written, job.timezone !== timezone && `in ${job.timezone}`),
      ],
      notes: [
        job.description,
        progressNote(current),
        suspensionNote(current, timezone),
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

export async function taskTable(
  cron: Cron,
  tasks: QueuedTask[],
  timezone: string,
): Promise<string[]> {
  const currentRuns = await Promise.all(tasks.map((task) => currentRunOfTask(cron, task)));
  const rows = tasks.map((task, index): Row => {
    const { suspendedBy, runAt } = task;
    const action = joined(
      task.action.text,
      task.group !== null && `group ${task.group}`,
      task.attempt > 0 && `attempt ${task.attempt}`,
      task.state !== 'failed' &&
        !suspendedBy &&
        runAt &&
        `not before ${timestamp(runAt, timezone)}`,
    );
    const state = task.cancelling ? 'cancelling' : task.state;
    const { id, priority, addedAt, description, error } = task;
    const notes = [
      description !== task.action.text && description,
      progressNote(progressOfTask(task, currentRuns[index] ?? null)),
      suspensionNote({ suspendedBy, resumesAt: runAt }, timezone),
      error && `Error: ${error}`,
    ];
    return { cells: [id, state, priority, timestamp(addedAt, timezone), action], notes };
  });
  return table(['TASK', 'STATE', 'PRIORITY', 'ADDED', 'ACTION'], rows, 'No tasks.');
}

export interface RunDetails {
  stack?: boolean;
  steps?: boolean;
}

function runRow(run: Run, timezone: string, details: RunDetails = {}): Row {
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
    run.status === 'cancelled' && run.attempt === 0 && 'with no attempt under way',
    isRetried(run) && 'will be retried',
  );
  const took = run.duration === null ? '-' : formatDuration(run.duration);
  return {
    cells: [
      timestamp(run.startedAt, timezone),
      run.cancelling ? 'cancelling' : run.status,
      took,
      subject,
    ],
    notes: [
      run.output,
      run.outputIncomplete && 'Its process died, so its last output may be missing.',
      progressNote(run),
      ...(details.steps ? run.steps : []).map(
        ({ name, state }) => `Step "${oneLine(name)}": ${state}`,
      ),
      suspensionNote(run, timezone),
      run.error && `Error: ${run.error}`,
      details.stack && run.stack && `Stack: ${run.stack}`,
    ],
  };
}

export function runTable(runs: Run[], timezone: string, details?: RunDetails): string[] {
  const rows = runs.map((run) => runRow(run, timezone, details));
  return table(['STARTED', 'STATUS', 'TOOK', 'RUN'], rows, 'No runs.');
}

/** One run with no table around it. */
export function runLines(run: Run, timezone: string, details?: RunDetails): string[] {
  const { cells, notes } = runRow(run, timezone, details);
  return [cells.map(oneLine).join('  '), ...noteLines(notes)];
}

export function problemTable(problems: Problem[]): string[] {
  const rows = problems.map((problem) => ({ cells: [problem.level, formatProblem(problem)] }));
  return table(['LEVEL', 'PROBLEM'], rows, 'No problems.');
}
