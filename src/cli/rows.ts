import type { JobInfo, Problem, Run } from '../index.js';
import { formatDuration, formatProblem } from '../tools.js';
import { noteLines, type Row, table } from './table.js';
import { counted, oneLine } from './text.js';

export type Clock = (time: Date | null) => string;

/** Writes times as `2027-02-14 18:30:00`, which is how Swedish does. */
export function clockIn(timeZone: string): Clock {
  const format = new Intl.DateTimeFormat('sv-SE', {
    timeZone,
    dateStyle: 'short',
    timeStyle: 'medium',
  });
  return (time) => (time ? format.format(time) : '-');
}

export const hasFailed = ({ status }: Run) => status === 'failed' || status === 'timedOut';

function stateOf(job: JobInfo, now: Date): string {
  if (job.running) return 'running';
  if (!job.enabled) return 'disabled';
  if (job.problem) return 'blocked';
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

export function jobTable(jobs: JobInfo[], timezone: string, now: Date): string[] {
  const clock = clockIn(timezone);
  const rows = jobs.map((job): Row => {
    const { lastRun, backlog, schedule } = job;
    const written = typeof schedule === 'string' ? ` (${schedule})` : '';
    const zone = job.timezone === timezone ? '' : `, in ${job.timezone}`;
    const last = lastRun ? `${clock(lastRun.startedAt).slice(0, -3)} ${lastRun.status}` : '-';
    return {
      cells: [
        job.id,
        stateOf(job, now),
        clock(job.nextRunAt),
        last,
        job.scheduleText + written + zone,
      ],
      notes: [
        job.description,
        overrideOf(job),
        job.switchedOff && 'The site has none of its options on.',
        backlog && `${counted(backlog.slots, 'slot')} due since ${clock(backlog.since)}`,
        lastRun?.error ? `Last error: ${lastRun.error}` : null,
        job.problem && `Problem: ${job.problem}`,
      ],
    };
  });
  return table(['JOB', 'STATE', 'NEXT RUN', 'LAST RUN', 'SCHEDULE'], rows);
}

export function runRow(run: Run, clock: Clock): Row {
  const subject = run.jobId ?? `task ${run.id} (${run.description})`;
  const remarks = [
    run.jobId !== null && (run.trigger === 'manual' ? 'by hand' : `for ${clock(run.scheduledAt)}`),
    run.attempt > 1 && `attempt ${run.attempt}`,
    run.code !== null && `code ${run.code}`,
  ];
  const took = run.duration === null ? '-' : formatDuration(run.duration);
  return {
    cells: [
      clock(run.startedAt),
      run.status,
      took,
      [subject, ...remarks].filter(Boolean).join(', '),
    ],
    notes: [run.output, run.error && `Error: ${run.error}`],
  };
}

export function runTable(runs: Run[], timezone: string): string[] {
  const clock = clockIn(timezone);
  return table(
    ['STARTED', 'STATUS', 'TOOK', 'RUN'],
    runs.map((run) => runRow(run, clock)),
  );
}

export function runLines(run: Run, clock: Clock): string[] {
  const { cells, notes } = runRow(run, clock);
  return [cells.map(oneLine).join('  '), ...noteLines(notes)];
}

export function problemLines(problems: Problem[]): string[] {
  if (problems.length === 0) return ['No problems.'];
  const rows = problems.map((problem) => ({ cells: [problem.level, formatProblem(problem)] }));
  return table(['LEVEL', 'PROBLEM'], rows);
}

/** Adds the hint to each problem that is a missing handler. */
export function explained(problems: Problem[], hint: string | null): Problem[] {
  return problems.map((problem) =>
    hint && problem.kind === 'handler'
      ? { ...problem, message: `${problem.message} ${hint}` }
      : problem,
  );
}
