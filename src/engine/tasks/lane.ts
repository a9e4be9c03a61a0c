import { setTimeout } from 'node:timers/promises';
import type { RunRecord, Trigger } from '../../model/run.js';
import type { Changes, TaskClaim, TaskEnd, TaskRecord } from '../../store/contract.js';
import { Execution } from '../execution.js';
import { RUNNING } from '../run-view.js';
import type { Places, Shared } from '../shared.js';
import { DIED, type Ending } from '../verdict.js';
import { bodyOf, endOf, returnOf, scheduledAtOf, taskRun } from './records.js';

interface Held {
  task: TaskRecord;
  execution: Execution;
  /** How many polls had begun when it was claimed. */
  polls: number;
}

/** Claims, runs and records tasks. Ends and claims share one call to the store. */
export class TaskLane {
  /** There may be tasks to claim. */
  wanted = false;
  /** The trigger on whose behalf work is starting. */
  by: Trigger = 'api';
  /** When a task may next be due. */
  nextAt = Infinity;
  /** A call to the store is under way. */
  exchanging = false;
  kinds: readonly string[];
  /** Of all members, at the last poll. */
  claims: TaskClaim[] = [];
  /** Tasks that stay ours until code that was told to stop has settled. */
  readonly lingering = new Set<Promise<void>>();
  /** Told of each task's last run, once it is recorded. */
  onFinished: (run: RunRecord) => void = () => {};
  /** From the claim until the end is recorded. */
  private readonly held = new Map<string, Held>();
  private ends: TaskEnd[] = [];
  private reserved = 0;
  private abandoned: TaskClaim[] = [];
  /** Interrupted tasks that this process has put back. So many are claimed one by one. */
  private suspects = 0;
  /** Rises whenever new work may have come. */
  private hints = 0;

  constructor(
    private readonly shared: Shared,
    private readonly places: Places,
  ) {
    this.kinds = shared.runner.kinds();
  }

  get hasUnsaved(): boolean {
    return this.ends.length > 0;
  }

  want(): void {
    this.wanted = true;
    this.hints++;
  }

  polled({ claims, nextTaskAt }: Changes, poll: number): void {
    this.nextAt = nextTaskAt;
    this.claims = claims;
    if (this.held.size === 0) return;
    const mine = new Map(claims.filter((c) => c.owner === this.shared.me).map((c) => [c.id, c]));
    for (const { task, execution, polls } of this.held.values()) {
      const claim = mine.get(task.id);
      if (claim?.cancelling) execution.stop('cancelled', 'Cancelled');
      else if (polls < poll && claim?.attempt !== task.attempt) {
        execution.stop('interrupted', 'Another process has taken the task over');
      }
    }
  }

  /** Finds the claims of dead processes, and ours whose confirmation was lost. */
  async mend(): Promise<void> {
    const { me, mirror, runner } = this.shared;
    this.kinds = runner.kinds();
    const abandoned: TaskClaim[] = [];
    for (const claim of this.claims) {
      const { id, owner } = claim;
      if (owner === me ? !this.held.has(id) : !(await mirror.isAlive(owner))) abandoned.push(claim);
    }
    this.abandoned = abandoned;
    if (abandoned.length > 0) this.nextAt = 0;
    if (this.ends.length > 0) this.exchange();
  }

  /** Takes places, and releases those for which it finds no task. */
  reserve(count: number): void {
    this.reserved += count;
    this.exchange();
  }

  private exchange(): void {
    if (this.exchanging) return;
    this.exchanging = true;
    void this.exchangeAll();
  }

  private async exchangeAll(): Promise<void> {
    const { mirror, heartbeat, now } = this.shared;
    let ends: TaskEnd[] = [];
    let limit = 0;
    try {
      do {
        // Lets the tasks that end together share the call.
        await (heartbeat.isOverdue ? heartbeat.renew() : null);
        if (this.abandoned.length > 0) await this.rescue();
        ends = this.ends;
        this.ends = [];
        // A task that these ends make ready may be the best, so claiming waits for the next call.
        limit = ends.some((end) => this.mayFree(end)) ? 0 : this.reserved;
        this.reserved -= limit;
        const { hints, kinds } = this;
        const wary = limit > 0 && this.suspects > 0;
        const want = limit > 0 ? { limit: wary ? 1 : limit, kinds, now: now() } : null;
        const { accepted, claimed } = await mirror.store.handOver(ends, want);
        const freed = ends.some((end) => this.mayFree(end));
        for (const [index, end] of ends.entries()) this.ended(end, accepted[index]);
        if (freed) this.want();
        else if (want && claimed.length < want.limit && hints === this.hints) {
          this.wanted = false;
          if (this.nextAt <= want.now) this.nextAt = Infinity;
        }
        const unused = limit - claimed.length;
        ends = [];
        limit = 0;
        if (wary) this.suspects = claimed.length > 0 ? this.suspects - 1 : 0;
        for (const task of claimed) void this.run(task, wary ? this.places.standBack() : null);
        if (unused > 0 || freed) this.places.release(unused);
      } while (this.ends.length > 0 || this.reserved > 0);
    } catch (error) {
      this.ends.unshift(...ends);
      limit += this.reserved;
      this.reserved = 0;
      this.shared.storeFailed(error);
    }
    this.exchanging = false;
    this.places.release(limit);
  }

  private async rescue(): Promise<void> {
    const { me, mirror, now } = this.shared;
    for (const { id, owner, attempt } of this.abandoned.splice(0)) {
      if (owner === me && this.held.has(id)) continue;
      // An earlier rescue may be waiting for the store to come back.
      if (this.ends.some((end) => end.id === id)) continue;
      const [task] = await mirror.store.tasks({ id, limit: 1 });
      if (task?.owner !== owner || task.attempt !== attempt) continue;
      if (!this.kinds.includes(task.kind)) continue;
      const ran = owner !== me && task.startedAt > 0;
      if (ran) this.suspects++;
      this.ends.push(ran ? endOf(task, bodyOf(task), DIED, this.by, now()) : returnOf(task));
    }
  }

  private mayFree({ id, next }: TaskEnd): boolean {
    return next?.state === 'waiting' || this.held.get(id)?.task.group !== null;
  }

  private ended({ id, owner, attempt, run, next }: TaskEnd, accepted = false): void {
    const held = owner === this.shared.me ? this.held.get(id) : undefined;
    if (next?.state !== 'running' && held?.task.attempt === attempt) this.held.delete(id);
    if (!accepted) return;
    if (run) this.shared.reporter.run(run);
    if (run && (next === null || next.state === 'failed')) this.onFinished(run);
    if (next?.state === 'waiting') this.nextAt = Math.min(this.nextAt, next.runAt);
  }

  private async run(task: TaskRecord, comeBack: (() => void) | null): Promise<void> {
    const { runner, reporter, mirror, now } = this.shared;
    const { by } = this;
    const { id, attempt } = task;
    const body = bodyOf(task);
    const scheduledAt = scheduledAtOf(task);
    const facts = { id, jobId: null, scheduledAt, previousAt: undefined, attempt, args: body.args };
    const execution = new Execution(facts, body.timeout, task.group);
    this.held.set(id, { task, execution, polls: mirror.polls });
    if (reporter.wants('running')) reporter.run(taskRun(task, body, RUNNING, by, now()));
    runner.run(execution, body.action, body.isolate);
    if (execution.ending === null) await execution.ended;
    runner.forget(execution);
    const end = endOf(task, body, execution.ending as Ending, by, now());
    if (execution.lingering && end.next?.state === 'waiting') this.linger(end, execution.lingering);
    else this.ends.push(end);
    this.exchange();
    if (!this.wanted) this.want();
    comeBack?.();
    this.places.release(1);
  }

  /** A retry must not overlap the attempt before it, so the task stays ours meanwhile. */
  private linger(end: TaskEnd, settled: Promise<void>): void {
    const next = end.next as NonNullable<TaskEnd['next']>;
    this.ends.push({ ...end, next: { ...next, state: 'running' } });
    const done: Promise<void> = settled.then(async () => {
      // A store takes one end for a task in each call.
      while (this.exchanging && this.ends.some(({ id }) => id === end.id)) await setTimeout(1);
      this.lingering.delete(done);
      this.ends.push({ ...end, run: null });
      this.exchange();
    });
    this.lingering.add(done);
  }
}
