import type { Problem } from '../model/problem.js';
import type { Trigger } from '../model/run.js';
import { type Settings, TRIGGER_NOTE_MS } from '../store/contract.js';
import { taskPages } from '../store/task-pages.js';
import type { EngineContext } from './context.js';
import type { JobCache } from './jobs/cache.js';
import type { JobEntry } from './jobs/entry.js';
import { CLOCK_STEP_MS, rewind } from './jobs/setup.js';
import { bodyOf, isSleeping } from './tasks/records.js';

const REPORTED_MS = 24 * 3600_000;
/** If the future comes back sooner than this after it was undone, another host keeps writing it. */
const RELAPSE_MS = 3600_000;

/**
 * Notes triggers in the store, and so finds out when a clock far ahead of this one has written to
 * it. If that clock has been put right, jobs and retries resume from now. If another host still
 * goes by it, they are left alone: each rewind would have that host run the same slots again.
 */
export class ClockGuard {
  /** This process's. The store has that of all processes, to within a minute. */
  lastTrigger: Settings['lastTrigger'];
  private latest = -Infinity;
  private disagreement: Problem | null = null;
  private rewound: { at: number; problem: Problem } | null = null;

  constructor(
    private readonly context: EngineContext,
    private readonly jobs: JobCache,
  ) {}

  /** Our own clock has gone back, and other processes take our note for a living host's. */
  get hasStaleNote(): boolean {
    return this.noteFromTheFuture()?.member === this.context.me;
  }

  triggered(by: Trigger, at: number): void {
    this.lastTrigger = { at, by, member: this.context.me };
  }

  problems(): Problem[] {
    const { disagreement, rewound } = this;
    if (disagreement) return [disagreement];
    return rewound && performance.now() - rewound.at < REPORTED_MS ? [rewound.problem] : [];
  }

  /** `changed` are the jobs that have changed since the last call. */
  async reconcile(changed: readonly JobEntry[]): Promise<void> {
    const { poller, reporter, now, me } = this.context;
    const ahead = this.noteFromTheFuture();
    const wasDisputed = this.disagreement !== null;
    this.disagreement =
      ahead && (await this.isOtherClockAhead(ahead)) ? disagreement(ahead.at) : null;
    if (this.disagreement) return reporter.problem(this.disagreement, 'clocks');

    const wentBack = wasDisputed || now() < this.latest;
    this.latest = now();
    await this.rewindJobs(wentBack ? this.jobs.all() : changed);

    const { lastTrigger } = this;
    if (ahead && (lastTrigger || ahead.member === me)) {
      await this.rewindRetries();
      await poller.configure({
        lastTrigger: { ...ahead, at: now(), member: me },
        rewoundAt: now(),
      });
    } else if (lastTrigger) {
      const noted = poller.settings.lastTrigger?.at ?? -Infinity;
      const isNews = lastTrigger.at - noted >= TRIGGER_NOTE_MS;
      if (isNews && lastTrigger.at <= now() + CLOCK_STEP_MS)
        await poller.configure({ lastTrigger });
    }
  }

  private noteFromTheFuture(): Settings['lastTrigger'] {
    const { lastTrigger } = this.context.poller.settings;
    return lastTrigger && lastTrigger.at > this.context.now() + CLOCK_STEP_MS
      ? lastTrigger
      : undefined;
  }

  private async isOtherClockAhead({ member }: { member?: string }): Promise<boolean> {
    const { me, members, now, poller } = this.context;
    if (member === undefined || member === me) return false;
    if (Math.abs(now() - (poller.settings.rewoundAt ?? -Infinity)) < RELAPSE_MS) return true;
    return members.isAlive(member);
  }

  private async rewindJobs(entries: Iterable<JobEntry>): Promise<void> {
    const { now, reporter } = this.context;
    const rewound = ({ record, action }: JobEntry) =>
      record && action && !record.progress.owner ? rewind(record, now()) : null;
    const ahead = [...entries].filter(rewound);
    for (const { id, record } of ahead) {
      const reached = new Date(record?.progress.cursor as number).toISOString();
      const message = `Job "${id}" had reached ${reached}, which is in the future, so the clock was wrong then or is now. It resumes from now.`;
      const problem: Problem = { level: 'warning', kind: 'clock', jobId: id, message };
      this.rewound = { at: performance.now(), problem };
      reporter.problem(problem, 'clock');
    }
    await this.jobs.updateAll(
      ahead.map(({ id }) => id),
      rewound,
    );
  }

  /** Makes the retries due that the wrong clock has put off. A caller's own `runAt` stands. */
  private async rewindRetries(): Promise<void> {
    const { store, poller, now } = this.context;
    for await (const tasks of taskPages(store, { state: 'waiting' })) {
      for (const task of tasks) {
        const isDelayed =
          task.failures > 0 &&
          !isSleeping(task, now()) &&
          task.runAt > now() + CLOCK_STEP_MS + bodyOf(task).retryDelay;
        if (isDelayed) await store.steerTask(task.id, { type: 'retry' });
      }
    }
    await poller.poll();
  }
}

function disagreement(otherTime: number): Problem {
  const message = `Another process's clock shows ${new Date(otherTime).toISOString()}, over a day ahead of this one's, and jobs follow it. Set every host's clock right, then restart the site on the host that was wrong.`;
  return { level: 'error', kind: 'clock', message };
}
