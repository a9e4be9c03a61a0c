import type { Action } from '../../model/action.js';
import type { Trigger } from '../../model/run.js';
import type { JobProgress, OpenRun } from '../../store/job-state.js';
import { Execution } from '../execution.js';
import type { Change, Transition } from '../mirror.js';
import { RUNNING } from '../run-view.js';
import type { Places, Shared } from '../shared.js';
import type { Ending } from '../verdict.js';
import { Agenda } from './agenda.js';
import type { JobEntry } from './entry.js';
import { claim, finish, recordOf, type Step, unclaim } from './slots.js';

/** Claims, runs and records jobs' slots. */
export class JobLane {
  /** A trigger has asked for due jobs, and some may be left. */
  wanted = false;
  /** The trigger on whose behalf work is starting. */
  by: Trigger = 'api';
  readonly agenda = new Agenda();
  /** Jobs to run now, whether or not there was a trigger. */
  readonly asked = new Set<JobEntry>();
  /** Jobs that stay ours until code that was told to stop has settled. */
  readonly lingering = new Set<Promise<void>>();
  /** Results that the store has refused so far. */
  private readonly unsaved = new Map<JobEntry, Transition>();

  constructor(
    private readonly shared: Shared,
    private readonly places: Places,
  ) {}

  get hasUnsaved(): boolean {
    return this.unsaved.size > 0;
  }

  canRun(entry: JobEntry): boolean {
    const { action, record } = entry;
    if (record === null || action === null || !entry.matches) return false;
    const owner = record.setup.made?.owner;
    return (!owner || owner === this.shared.me) && this.shared.runner.knows(action);
  }

  /** Call after any change to the entry. */
  review(entry: JobEntry): void {
    const progress = entry.record?.progress;
    const { execution } = entry;
    if (execution && !this.holds(progress, execution)) {
      execution.stop('interrupted', 'Another process has taken the run over');
    } else if (progress?.run?.cancelling) execution?.stop('cancelled', 'Cancelled');
    const idle = progress && !entry.busy && this.canRun(entry);
    this.agenda.plan(entry, idle ? entry.dueAt(progress) : Infinity);
  }

  hasWork(now: number): boolean {
    if (this.asked.size > 0) return true;
    this.wanted &&= this.agenda.nextAt <= now;
    return this.wanted;
  }

  /** Only with a place, which it releases. */
  start(now: number): void {
    const [asked] = this.asked;
    if (asked) this.asked.delete(asked);
    void this.work(asked ?? (this.agenda.take(now) as JobEntry), asked === undefined);
  }

  async saveUnsaved(): Promise<void> {
    for (const [entry, transition] of this.unsaved) {
      await this.write(entry, transition);
      this.unsaved.delete(entry);
      await this.letGo(entry);
    }
  }

  private async work(entry: JobEntry, triggered: boolean): Promise<void> {
    // A job can be both asked for and due.
    if (entry.busy) return void queueMicrotask(() => this.places.release(1));
    const { heartbeat } = this.shared;
    entry.busy = true;
    const comeBack = entry.record?.progress.run?.interruptions ? this.places.standBack() : null;
    let result: Transition | null = null;
    try {
      if (heartbeat.isOverdue) await heartbeat.renew();
      let change = await this.write(entry, this.claimDue);
      while (change?.progress?.run?.startedAt) {
        const { progress } = change;
        const execution = this.execute(entry, progress, progress.run as OpenRun);
        if (execution.ending === null) await execution.ended;
        this.shared.runner.forget(execution);
        const endedAt = this.shared.now();
        const { lingering } = execution;
        result = (current) => this.finished(current, execution, endedAt, lingering !== null, false);
        const goesOn =
          triggered && lingering === null && !heartbeat.isOverdue && this.places.mayContinue();
        entry.execution = lingering && execution;
        change = await this.write(
          entry,
          goesOn ? (current) => this.finished(current, execution, endedAt, false, true) : result,
        );
        result = null;
      }
    } catch (error) {
      if (result) this.unsaved.set(entry, result);
      this.shared.storeFailed(error);
    }
    if (result === null) void this.letGo(entry);
    this.wanted ||= triggered;
    comeBack?.();
    this.places.release(1);
  }

  private execute(entry: JobEntry, progress: JobProgress, run: OpenRun): Execution {
    const { runner, reporter } = this.shared;
    const { id, scheduledAt, attempt } = run;
    const { previousAt } = progress;
    const facts = { id, jobId: entry.id, scheduledAt, previousAt, attempt, args: undefined };
    const execution = new Execution(facts, entry.settings.timeout, null);
    const action: Action = entry.action ?? { type: 'missing', reason: 'Its definition is gone' };
    entry.execution = execution;
    if (reporter.wants('running')) reporter.run(recordOf(entry.id, run, RUNNING, run.startedAt));
    runner.run(execution, action, entry.settings.isolate);
    // A poll may have brought news while the claim was being confirmed.
    if (entry.record?.progress !== progress) this.review(entry);
    return execution;
  }

  private readonly claimDue = (entry: JobEntry): Change | null => {
    const progress = entry.record?.progress;
    const step = progress && this.claimed(entry, progress, this.shared.now());
    return step ? changeOf(entry, step) : null;
  };

  private claimed(entry: JobEntry, progress: JobProgress, now: number): Step | null {
    if (entry.dueAt(progress) > now || !this.canRun(entry)) return null;
    return claim(entry, progress, this.shared.me, this.by, now);
  }

  /** With `goesOn`, the next slot is claimed in the same write. */
  private finished(
    entry: JobEntry,
    execution: Execution,
    now: number,
    lingering: boolean,
    goesOn: boolean,
  ): Change | null {
    const before = entry.record?.progress;
    if (!this.holds(before, execution) || !before?.run?.startedAt) return null;
    const step = finish(entry, before, execution.ending as Ending, lingering, now);
    const next = goesOn ? this.claimed(entry, step.progress, now) : null;
    if (next === null) return changeOf(entry, step);
    const runs = next.runs.length > 0 ? [...step.runs, ...next.runs] : step.runs;
    return changeOf(entry, { progress: next.progress, runs });
  }

  private holds(progress: JobProgress | undefined, { facts }: Execution): boolean {
    const { owner, run } = progress ?? {};
    return owner === this.shared.me && run?.id === facts.id && run.attempt === facts.attempt;
  }

  private async write(entry: JobEntry, transition: Transition): Promise<Change | null> {
    const change = await this.shared.mirror.change(entry.id, transition, false);
    if (change?.runs) for (const run of change.runs) this.shared.reporter.run(run);
    return change;
  }

  /** Gives a promise if a claim of ours that nothing is running has to be freed first. */
  private letGo(entry: JobEntry): Promise<void> | undefined {
    const lingering = entry.execution?.lingering;
    entry.execution = null;
    if (lingering) void this.linger(entry, lingering);
    else if (entry.record?.progress.owner === this.shared.me) return this.linger(entry, null);
    else {
      entry.busy = false;
      this.review(entry);
      this.shared.mirror.dropIfUnused(entry);
    }
    return undefined;
  }

  private linger(entry: JobEntry, settled: Promise<void> | null): Promise<void> {
    const release: Transition = ({ record }) => {
      // An attempt that is still open is one whose claim was written but not confirmed.
      const isOurs = record?.progress.owner === this.shared.me;
      return isOurs ? changeOf(entry, unclaim(record.progress)) : null;
    };
    const done: Promise<void> = Promise.resolve(settled)
      .then(() => this.write(entry, release))
      // If this fails, the next look finds a claim of ours that nothing is running, and frees it.
      .catch((error) => this.shared.storeFailed(error))
      .then(() => {
        this.lingering.delete(done);
        entry.busy = false;
        this.review(entry);
        this.places.release(0);
      });
    this.lingering.add(done);
    return done;
  }
}

/** A job that was removed or has no slot left goes with its last run. */
export function changeOf(entry: JobEntry, step: Step): Change {
  return entry.isOver(step.progress) ? { remove: true, runs: step.runs } : step;
}
