import type { Execution } from './execution.js';
import { JobLane } from './jobs/lane.js';
import { Pacer } from './pacer.js';
import type { Places, Shared } from './shared.js';
import { TaskLane } from './tasks/lane.js';

const STAND_BACK_MS = 500;

export interface DispatcherHost {
  readonly concurrency: number;
  readonly traffic: { visited: boolean };
  /** False while paused, failing or out of time. */
  mayClaim(): boolean;
  /** Called when no more work can start for now, with when some can. */
  rested(dueAt: number): void;
}

/** Shares this process's places between jobs and tasks, which take turns. */
export class Dispatcher implements Places {
  readonly jobs: JobLane;
  readonly tasks: TaskLane;
  closing = false;
  closed = false;
  private taken = 0;
  /** Places of runs that are waiting for other runs. */
  private lent = 0;
  private jobsTurn = false;
  private standingBack = 0;
  private readonly pacer: Pacer;
  private idlers: (() => void)[] = [];

  constructor(
    private readonly shared: Shared,
    private readonly host: DispatcherHost,
  ) {
    this.jobs = new JobLane(shared, this);
    this.tasks = new TaskLane(shared, this);
    this.pacer = new Pacer(host.traffic, () => this.fill());
  }

  get isIdle(): boolean {
    return this.taken === 0 && !this.pacer.resting && !this.tasks.exchanging;
  }

  idle(): Promise<void> {
    if (this.isIdle) return Promise.resolve();
    return new Promise((resolve) => this.idlers.push(resolve));
  }

  /** Frees the places of these runs until the function that it gives is called. */
  lend(executions: Execution[]): () => void {
    for (const execution of executions) if (execution.waits++ === 0) this.lent++;
    return () => {
      for (const execution of executions) if (--execution.waits === 0) this.lent--;
    };
  }

  release(count: number): void {
    this.taken -= count;
    this.fill();
  }

  standBack(): () => void {
    let over = false;
    const end = () => {
      clearTimeout(timer);
      if (!over) this.standingBack--;
      over = true;
    };
    const timer = setTimeout(() => {
      end();
      this.fill();
    }, STAND_BACK_MS).unref();
    this.standingBack++;
    return end;
  }

  mayContinue(): boolean {
    if (this.closing || this.standingBack > 0 || !this.host.mayClaim()) return false;
    const contested = this.free <= 0 && (this.tasks.wanted || this.jobs.hasWork(this.shared.now()));
    return !contested && this.pacer.allows();
  }

  fill(): void {
    const { jobs, tasks } = this;
    // A run that waits for another could never finish if closing held that one back.
    const open = this.host.mayClaim() && (!this.closing || (this.lent > 0 && !this.closed));
    while (open && this.free > 0 && this.standingBack === 0) {
      const now = jobs.wanted ? this.shared.now() : 0;
      const hasJob = jobs.hasWork(now);
      if (!(hasJob || tasks.wanted) || !this.pacer.allows()) break;
      this.jobsTurn = hasJob && !(tasks.wanted && this.jobsTurn);
      const count = hasJob ? 1 : this.free;
      this.taken += count;
      if (this.jobsTurn) jobs.start(now);
      else tasks.reserve(count);
    }
    if (!open) jobs.wanted = tasks.wanted = false;
    // A lane that is wanted goes on by itself, and needs no visitor to wake it.
    const jobsAt = jobs.wanted ? Infinity : jobs.agenda.nextAt;
    this.host.rested(Math.min(jobsAt, tasks.wanted ? Infinity : tasks.nextAt));
    if (!this.isIdle) return;
    this.shared.runner.rest();
    for (const resolve of this.idlers.splice(0)) resolve();
  }

  /** A run that was stopped while it waited has given its place back already. */
  private get free(): number {
    const { concurrency } = this.host;
    if (this.lent === 0) return concurrency - this.taken;
    let lending = 0;
    for (const execution of this.shared.runner.active) if (execution.waits > 0) lending++;
    return concurrency - this.taken + lending;
  }
}
