import { setTimeout } from 'node:timers/promises';
import { counted, runProgressInWords, shareOf } from '../format.js';
import type { Cron, JobInfo, Run } from '../index.js';
import { formatDuration } from '../tools.js';
import type { Terminal } from './terminal.js';
import { oneLine, truncate } from './text.js';

const FIRST_DRAW_MS = 700;
const REDRAW_MS = 250;
/** The pause between two draws is at least this many times as long as it took to make the line. */
const PAUSE_FACTOR = 50;

export const canDraw = () => process.stderr.isTTY && process.env.TERM !== 'dumb';
export const statusColumns = () => process.stderr.columns || 80;

function bar(share: number, columns: number): string {
  const width = columns >= 80 ? 20 : 8;
  return `[${'#'.repeat(Math.floor(share * width)).padEnd(width, '-')}]`;
}

export function progressLine(
  done: number,
  total: number,
  elapsed: number,
  columns: number,
): string {
  const share = done / total;
  const seconds = Math.ceil((elapsed * (total - done)) / done / 1000);
  const left = done > 0 ? `, ${formatDuration(seconds * 1000)} left` : '';
  const figures = `${Math.floor(share * 100)}%  ${counted(done)} of ${counted(total, 'slot')}${left}`;
  return truncate(`Catching up ${bar(share, columns)} ${figures}`, columns - 1);
}

/** Empty for a run that has neither steps nor progress. */
export function runProgressLine(run: Run, columns: number): string {
  const lead = run.progress ? bar(shareOf(run.progress), columns) : '';
  return truncate(oneLine(`${lead} ${runProgressInWords(run)}`), columns - 1);
}

/** Keeps a status line up to date if `work` takes long. It polls, since a listener would slow each run. */
export async function drawWhile<Result>(
  terminal: Terminal,
  line: () => Promise<string>,
  work: () => Promise<Result>,
): Promise<Result> {
  const over = new AbortController();
  const draw = async () => {
    for (let pause = FIRST_DRAW_MS; ; ) {
      await setTimeout(pause, null, { signal: over.signal });
      const askedAt = performance.now();
      // A fault of the store is for the command to report, and may pass.
      const text = await line().catch(() => '');
      if (over.signal.aborted) return;
      pause = Math.max(REDRAW_MS, (performance.now() - askedAt) * PAUSE_FACTOR);
      terminal.status(text);
    }
  };
  // It ends by the abort.
  draw().catch(() => {});
  return work().finally(() => {
    over.abort();
    terminal.status('');
  });
}

/** On a terminal, shows how far a catch-up has come, or else a run that reports its progress. */
export async function withProgress(
  cron: Cron,
  terminal: Terminal,
  work: () => Promise<void>,
): Promise<void> {
  if (!canDraw()) return work();
  const slotsOf = ({ problem, backlog }: JobInfo) => (problem ? 0 : (backlog?.slots ?? 0));
  const backlog = async () => (await cron.jobs()).reduce((sum, job) => sum + slotsOf(job), 0);
  const total = await backlog();
  const startedAt = performance.now();
  const ofBacklog = async () => {
    const done = Math.max(0, total - (await backlog()));
    return progressLine(done, total, performance.now() - startedAt, statusColumns());
  };
  const ofRun = async () => {
    const run = (await cron.runs({ status: 'running' })).findLast(runProgressInWords);
    return run ? runProgressLine(run, statusColumns()) : '';
  };
  return drawWhile(terminal, total < 2 ? ofRun : ofBacklog, work);
}
