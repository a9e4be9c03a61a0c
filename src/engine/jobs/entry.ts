import type { Action } from '../../model/action.js';
import type { Job, JobSettings } from '../../model/job.js';
import { messageOf } from '../../model/problem.js';
import type { Schedule } from '../../schedule/types.js';
import type { JobRecord } from '../../store/contract.js';
import type { Declaration, JobProgress, JobSetup } from '../../store/job-state.js';
import { isEnabled, scheduleOf, settingsOf } from './plans.js';
import { dueAtOf, type SlotRules } from './progress.js';

const NEVER: Schedule = { next: () => undefined, last: () => undefined };

/** A job's definition in this process. */
export interface LocalDefinition {
  job: Job;
  /** Null for a job made at run time that does not persist. */
  declared: Declaration | null;
  /** `declared` as text, to compare with the stored one. */
  json: string;
  /** Its place among this process's declared jobs. */
  position?: number;
}

/** One job as this process knows it: its stored record, its own definition, and what follows. */
export class JobEntry implements SlotRules {
  record: JobRecord | null = null;
  /** Null for a job that only the store knows. */
  local: LocalDefinition | null = null;
  /** These three are set whenever there is a record. */
  settings!: JobSettings;
  enabled = false;
  /** The stored definition is the one that this process holds. */
  matches = false;
  /** Why the stored schedule cannot be used here, such as a zone that this Node does not know. */
  fault: string | null = null;
  private compiled: Schedule | null = null;
  private due: number | undefined;
  private kept = { slot: 0, from: 0, until: 0 };

  constructor(readonly id: string) {}

  /** When its next attempt may start. Infinity while it runs, or if it is disabled or over. */
  get dueAt(): number {
    this.due ??= this.record ? this.dueAtWith(this.record.progress) : Infinity;
    return this.due;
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
    const own = this.local?.job.action ?? null;
    return setup?.made ? (setup.override?.action ?? setup.made.action ?? own) : own;
  }

  /** Shared, so copy them before they are handed out. */
  get args(): unknown {
    // An edit drops the arguments with null, since undefined is not stored.
    if (this.record?.setup.override?.settings.args === null) return undefined;
    const { args = this.local?.job.settings.args } = this.settings;
    return args;
  }

  setLocal(local: LocalDefinition | null): void {
    this.local = local;
    if (this.record) this.compare(this.record.setup);
  }

  setRecord(record: JobRecord | null): void {
    const setup = record?.setup;
    const before = this.record?.setup;
    // A job that does not persist has no definition once its record is gone.
    if (record === null && this.record && !this.local?.declared) this.local = null;
    this.record = record;
    this.due = undefined;
    if (setup === before || setup === undefined) return;
    this.settings = settingsOf(setup);
    this.enabled = isEnabled(setup);
    if (setup.plan !== before?.plan || setup.owed !== before.owed) this.forgetSchedule();
    this.compare(setup);
  }

  forgetSchedule(): void {
    this.compiled = null;
    this.fault = null;
    this.due = undefined;
    this.kept.until = 0;
  }

  dueAtWith(progress: JobProgress): number {
    const { owner, run, replay } = progress;
    const setup = this.record?.setup;
    if (owner !== undefined || setup?.removed || setup?.renamedTo) return Infinity;
    const isWanted = this.enabled || run?.asked || run?.repeat || run?.resumes || (replay && !run);
    return isWanted ? dueAtOf(this.schedule, progress) : Infinity;
  }

  /** Whether, with this progress, the job should be retired. One that has failed stays to be seen. */
  isOver(progress: JobProgress, setup = this.record?.setup): boolean {
    if (setup === undefined || progress.owner !== undefined) return false;
    if (setup.removed) return !setup.made?.memo;
    if (setup.made === null || progress.run || setup.failedSlots) return false;
    if (typeof progress.failure === 'string') return false;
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
    const { local } = this;
    if (setup.renamedTo) this.matches = false;
    else if (setup.made) this.matches = !local?.declared;
    else this.matches = !!local?.declared && local.json === JSON.stringify(setup.declared);
  }
}
