import { setTimeout } from 'node:timers/promises';
import { counted } from '../format.js';
import type { Cron, JobInfo } from '../index.js';
import { formatDuration } from '../tools.js';
import type { Terminal } from './terminal.js';

const FIRST_DRAW_MS = 700;
const REDRAW_MS = 250;
/** The pause between two counts of the backlog is at least this many times as long as a count. */
const REST_FACTOR = 50;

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
  const width = columns >= 80 ? 20 : 8;
  const bar = '#'.repeat(Math.floor(share * width)).padEnd(width, '-');
  return `Catching up [${bar}] ${figures}`.slice(0, columns - 1);
}

/** Shows a bar on a terminal if `work` takes long. It polls, since a listener would slow each run. */
export async function withProgress(
  cron: Cron,
  terminal: Terminal,
  work: () => Promise<void>,
): Promise<void> {
  if (!process.stderr.isTTY || process.env.TERM === 'dumb') return work();
  const slotsOf = ({ problem, backlog }: JobInfo) => (problem ? 0 : (backlog?.slots ?? 0));
  const backlog = async () => (await cron.jobs()).reduce((sum, job) => sum + slotsOf(job), 0);
  const total = await backlog();
  if (total < 2) return work();

  const startedAt = performance.now();
  const over = new AbortController();
  const draw = async () => {
    for (let rest = FIRST_DRAW_MS; ; ) {
      await setTimeout(rest, null, { signal: over.signal });
      const askedAt = performance.now();
      const done = Math.max(0, total - (await backlog()));
      if (over.signal.aborted) return;
      rest = Math.max(REDRAW_MS, (performance.now() - askedAt) * REST_FACTOR);
      terminal.status(progressLine(done, total, askedAt - startedAt, process.stderr.columns || 80));
    }
  };
  // It ends by the abort, or by a fault of the store, which the command reports.
  draw().catch(() => {});
  await work().finally(() => {
    over.abort();
    terminal.status('');
  });
}
