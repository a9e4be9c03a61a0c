// How a command waits for one run, which may be long and may be suspended on the way.
import { currentRun, sleepsUntil } from '../current-run.js';
import { relativeTime, runProgressInWords, timestamp } from '../format.js';
import type { Cron, Run, Status } from '../index.js';
import { runTable } from './listings.js';
import { canDraw, drawWhile, runProgressLine, statusColumns } from './progress.js';
import { drainOnSignal, EXIT_BY_SIGNAL } from './signals.js';
import type { Terminal } from './terminal.js';

/** A sleep that has longer than this to go is announced, so that the wait is not taken for a hang. */
const LONG_SLEEP_MS = 10_000;
/** The least time between two lines of progress where no bar can be drawn. */
const LINE_EVERY_MS = 5000;
const WAITING = 'This command waits for it. Ctrl-C leaves the run to the site.';

export class RunFollower {
  /** A task's id is known only once it has been added. */
  id: string | undefined;
  /** Called once, if a task has no attempt under way some time after it was added. */
  explainDelay: ((id: string) => Promise<void>) | undefined;
  private latest: Run | null = null;
  private announced = 0;
  private line = { text: '', at: -Infinity };

  constructor(
    private readonly cron: Cron,
    private readonly terminal: Terminal,
    private readonly status: Status,
    private readonly jobId: string | null,
  ) {}

  /** Shows the progress of the run that `start` resolves with, and then answers with that run. */
  async follow(start: () => Promise<Run>): Promise<void> {
    const { cron, terminal } = this;
    const stop = drainOnSignal(cron, terminal);
    // A closed cron cannot be asked for the attempt that its closing has ended.
    cron.on('run', (run) => {
      if (run.jobId === this.jobId && (run.jobId !== null || run.id === this.id)) this.latest = run;
    });
    const run = await drawWhile(terminal, () => this.look(), start).catch((error) => {
      if (stop.signalled && this.latest?.status === 'suspended') return this.latest;
      throw error;
    });
    await cron.close();
    terminal.answer(run, runTable([run], this.status.timezone));
    if (run.status === 'suspended') {
      terminal.note('The run is left to the site, and goes on from what it has saved.');
      terminal.exitCode = EXIT_BY_SIGNAL;
    } else if (run.status !== 'succeeded') terminal.exitCode = 1;
  }

  /** Asks the store, since another process may have taken the run. Gives the status line. */
  private async look(): Promise<string> {
    if (this.jobId === null && this.id === undefined) return '';
    const run = await currentRun(this.cron, this.jobId, this.id);
    if (run === null) {
      if (this.id !== undefined) await this.explainDelay?.(this.id);
      this.explainDelay = undefined;
      return '';
    }
    if (run.status === 'suspended') {
      this.latest = run;
      this.announce(run);
    }
    if (canDraw()) return runProgressLine(run, statusColumns());
    const text = runProgressInWords(run);
    if (text && text !== this.line.text && performance.now() - this.line.at >= LINE_EVERY_MS) {
      this.line = { text, at: performance.now() };
      this.terminal.note(`Progress: ${text}`);
    }
    return '';
  }

  private announce(run: Run): void {
    if (this.announced === run.attempt) return;
    this.announced = run.attempt;
    const now = new Date(this.cron.options.now?.() ?? Date.now());
    const until = sleepsUntil(run, now);
    if (until && until.getTime() - now.getTime() > LONG_SLEEP_MS) {
      const when = `${timestamp(until, this.status.timezone)} (${relativeTime(until, now)})`;
      this.terminal.note(`The run sleeps until ${when}. ${WAITING}`);
    } else if (run.suspendedBy === 'pause') {
      this.terminal.note(`The run is suspended until "visitcron resume". ${WAITING}`);
    }
  }
}
