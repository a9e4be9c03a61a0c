import type { Action } from '../../model/action.js';
import type { Job, JobSettings } from '../../model/job.js';
import { messageOf } from '../../model/problem.js';
import type { Schedule } from '../../schedule/types.js';
import type { JobRecord } from '../../store/contract.js';
import type { Declaration, JobProgress, JobSetup } from '../../store/job-state.js';
import type { Execution } from '../execution.js';
import { isEnabled, scheduleOf, settingsOf } from './plans.js';
import { dueAtOf, type Rules } from './slots.js';

const NEVER: Schedule = { next: () => undefined, last: () => undefined };

/** A job's definition in this process. */
export interface Local {
  job: Job;
  /** Null for a job made at run time that does not persist. */
  declared: Declaration | null;
  json: string;
}

/** One job as this process knows it: its stored record, its own definition, and what follows. */
export class JobEntry implements Rules {
  record: JobRecord | null = null;
  /** These four are set whenever there is a record. */
  settings!: JobSettings;
  enabled = false;
  /** The stored definition is the one that this process holds. */
  matches = false;
  /** Why the stored schedule cannot be used here, such as a zone that this Node does not know. */
  fault: string | null = null;
  /** This process is claiming, running or recording it. */
  busy = false;
  execution: Execution | null = null;
  /** When the agenda expects it. */
  plannedAt = Infinity;
  /** A health check found nothing wrong, which holds until this time or the job's next change. */
  soundUntil = -Infinity;
  /** The number of the last poll that began before this process wrote it. */
  writtenAfterPoll = 0;
  /** What a poll said that may have been older than our own write. A lost write settles it. */
  doubted: JobRecord | null | undefined;
  private definition: Local | null = null;
  private compiled: Schedule | null = null;
  private kept = { slot: 0, from: 0, until: 0 };

  constructor(readonly id: string) {}

  get local(): Local | null {
    return this.definition;
  }

  set local(local: Local | null) {
    this.definition = local;
    this.soundUntil = -Infinity;
    if (this.record) this.compare(this.record.setup);
  }

  get schedule(): Schedule {
    try {
      this.compiled ??= scheduleOf((this.record as JobRecord).setup);
    } catch (error) {
      this.compiled = NEVER;
      this.fault = messageOf(error);
    }
    return this.compiled;
  }

  /** Null if this process does not know the job. */
  get action(): Action | null {
    const setup = this.record?.setup;
    const own = this.definition?.job.action ?? null;
    return setup?.made ? (setup.override?.action ?? setup.made.action ?? own) : own;
  }

  store(record: JobRecord | null): void {
    const setup = record?.setup;
    const changed = setup !== this.record?.setup;
    this.record = record;
    this.doubted = undefined;
    this.soundUntil = -Infinity;
    if (!changed || setup === undefined) return;
    this.settings = settingsOf(setup);
    this.enabled = isEnabled(setup);
    this.forgetSchedule();
    this.compare(setup);
  }

  forgetSchedule(): void {
    this.compiled = null;
    this.fault = null;
    this.kept.until = 0;
  }

  /** When its next attempt may start, given this progress. */
  dueAt(progress: JobProgress): number {
    if (progress.owner !== undefined || this.record?.setup.removed) return Infinity;
    return this.enabled || progress.run?.asked ? dueAtOf(this.schedule, progress) : Infinity;
  }

  /** Whether, with this progress, the job should leave the store. */
  isOver(progress: JobProgress): boolean {
    const setup = this.record?.setup;
    if (setup === undefined || progress.owner !== undefined) return false;
    if (setup.removed) return true;
    if (setup.made === null || progress.run) return false;
    return this.schedule.next(progress.cursor) === undefined && this.fault === null;
  }

  /** The answer holds until another slot comes due, so a capped backlog is not walked for each run. */
  oldestKept(first: number, count: number, now: number): number {
    if (now < this.kept.from || now >= this.kept.until) {
      let slot = now + 1;
      for (let left = count; left > 0 && slot > first; left--) {
        slot = this.schedule.last(slot - 1) ?? first;
      }
      this.kept = { slot, from: now, until: this.schedule.next(now) ?? Infinity };
    }
    return Math.max(first, this.kept.slot);
  }

  private compare(setup: JobSetup): void {
    const local = this.definition;
    if (setup.made) this.matches = !local?.declared;
    else this.matches = !!local?.declared && local.json === JSON.stringify(setup.declared);
  }
}
