import type { Cron, Problem, QueueSummary, Status } from '../index.js';

/** From these sizes on, the problems and the queue's counts are reused for `KEEP_MS`. */
const MANY_JOBS = 1000;
const MANY_TASKS = 5000;
const KEEP_MS = 10_000;

/** The site's status and health. Their cost grows with a site, so a large site's are reused. */
export class HealthCache {
  private kept: { problems: Promise<Problem[]>; until: number } | null = null;
  private isQueueLong = false;

  constructor(private readonly cron: Cron) {}

  async status(): Promise<Status> {
    const status = await this.cron.status(this.countOptions);
    this.isQueueLong = Object.values(status.tasks).some((count) => count >= MANY_TASKS);
    return status;
  }

  queue(): Promise<QueueSummary[]> {
    return this.cron.queue(this.countOptions);
  }

  /** Errors first. */
  problems({ jobs }: Status): Promise<Problem[]> {
    const now = performance.now();
    const isLarge = jobs >= MANY_JOBS || this.isQueueLong;
    if (!this.kept || !isLarge || now > this.kept.until) {
      this.kept = { problems: this.find(), until: now + KEEP_MS };
    }
    return this.kept.problems;
  }

  /** Called after a change, so that the owner sees its effect at once. */
  clear(): void {
    this.kept = null;
    this.isQueueLong = false;
  }

  private get countOptions() {
    return { countsMaxAge: this.isQueueLong ? KEEP_MS : 0 };
  }

  private async find(): Promise<Problem[]> {
    // A pause is left out, since every page has a banner for it.
    const found = (await this.cron.health()).problems.filter(({ kind }) => kind !== 'paused');
    return found.sort((a, b) => Number(b.level === 'error') - Number(a.level === 'error'));
  }
}
