import { randomBytes } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { checkIsolated } from '../definitions/action.js';
import { withSubject } from '../definitions/checks.js';
import { parseEdit, parseJob } from '../definitions/job-input.js';
import type { Engine } from '../engine/engine.js';
import type { Change } from '../engine/jobs/cache.js';
import type { JobEntry } from '../engine/jobs/entry.js';
import { declare, install, type JobState, removal, reviseJob } from '../engine/jobs/setup.js';
import type { EditInput, ScheduleInput } from '../model/inputs.js';
import type { Job } from '../model/job.js';
import { messageOf } from '../model/problem.js';
import { checkRecord } from '../model/record.js';
import { refusal } from '../model/refusal.js';
import type { JobRecord } from '../store/contract.js';
import type { JobSetup, Memo } from '../store/job-state.js';
import { checkDoesNotStop, losesJob } from './job-guards.js';
import { withKeptSecrets, withoutDroppedSecrets } from './job-secrets.js';
import type { UpdateJob } from './job-update.js';

/** A job that is scheduled this soon after the store was opened may be scheduled at every start. */
const START_MS = 60_000;

const NO_SLOT = {
  edit: 'would have no slot left. Give it a time that is still to come, or remove it',
  enable: 'cannot be enabled: its last slot has passed. Give it a later time first, or run it now',
  reset: 'cannot be reset: the schedule that it had at first has no slot left. Edit it instead',
};

/** How owners make, change and remove jobs. */
export class JobControl {
  private readonly openedAt = performance.now();

  constructor(
    private readonly engine: Engine,
    private readonly update: UpdateJob,
    /** Whether a job that the caller makes is also started here. */
    private readonly startsWork: () => boolean,
  ) {}

  async toggle(id: string, on: boolean): Promise<void> {
    await this.update(id, on ? 'enabled' : 'disabled', (record) => {
      const { declared } = record.setup;
      if (!on && !declared.canBeDisabled) {
        throw locked(id, `cannot be disabled: ${lockedBy('canBeDisabled')}`);
      }
      if (on && declared.switchedOff) {
        throw locked(id, 'cannot be enabled: the site has none of its options on');
      }
      return this.revisedWithSlot(record, { toggle: on }, 'enable');
    });
  }

  async edit(id: string, input: EditInput): Promise<void> {
    await this.update(id, 'edited', (record, entry) => {
      const { declared, override, made } = record.setup;
      if (!declared.canBeEdited) {
        throw locked(id, `cannot be edited: ${lockedBy('canBeEdited')}`);
      }
      const { follow, root } = this.engine.options;
      const present = follow(entry.action ?? { type: 'missing', reason: 'Only the site knows it' });
      const changes = withJobId(id, () =>
        parseEdit(withKeptSecrets(input, present), root, present),
      );
      const { action } = changes;
      if (action && !made?.action) {
        throw refusal('locked', `What job "${id}" does can be changed only where it is defined`);
      }
      const settings = { ...override?.settings, ...changes.settings };
      if (settings.isolate) withJobId(id, () => checkIsolated(action ?? present));
      withJobId(id, () => checkDoesNotStop(record, changes, present, this.engine.now()));
      const parts: Partial<JobSetup> = { override: { ...override, ...changes, settings } };
      if (action && made?.action) {
        parts.made = { ...made, action: withoutDroppedSecrets(made.action, action) };
      }
      return this.revisedWithSlot(record, parts, 'edit');
    });
  }

  async reset(id: string): Promise<void> {
    await this.update(id, 'reset', (record) =>
      this.revisedWithSlot(record, { override: null, toggle: null }, 'reset'),
    );
  }

  async remove(id: string): Promise<void> {
    await this.update(id, 'removed', (record) => {
      if (record.setup.made) return removal(record);
      throw locked(id, 'was not made at run time. Disable it, or remove its definition');
    });
  }

  /** Makes a job, or replaces the definition of one that was made in this way. */
  async schedule(input: ScheduleInput): Promise<{ id: string }> {
    const { engine } = this;
    const { job, persist } = parseScheduled(input, engine);
    const { id, action } = job;
    await engine.refresh();
    const { zone, problems } = engine.options.definitions;
    if (zone === null) throw new Error(problems[0]?.message);
    const declared = declare(job, zone, false);
    // Only a caller who names the job and its time can ask for the very same runs again.
    const isNamed = persist && input.id !== undefined && input.schedule !== undefined;
    const transition = ({ record, local }: JobEntry): Change => {
      const { catalog = '' } = engine.poller.settings;
      if (local?.declared || record?.setup.catalogs.includes(catalog)) {
        throw refusal('conflict', `There is already a job "${id}", which the site declares`);
      }
      const setup = record?.setup;
      const isRepeat = !!setup?.made && hasSameTimes(setup, job);
      const memo = isNamed ? this.memo(isRepeat) : undefined;
      if (isRepeat && setup.removed && setup.made?.memo && memo) {
        return { setup: { ...setup, made: { ...setup.made, memo } } };
      }
      const made = persist ? { action, owner: null, memo } : { action: null, owner: engine.me };
      const parts = { declared, catalogs: [], made, removed: false };
      if (record?.setup.made && !record.setup.removed) return this.revised(record, parts);
      const state = withJobId(id, () => install(job, parts, engine.now()));
      // A removed job of this id may still be running.
      const { owner, run } = record?.progress ?? {};
      return owner ? { ...state, progress: { ...state.progress, owner, run } } : state;
    };
    const local = persist ? null : { job, declared: null, json: '' };
    const define = () => engine.jobs.get(id)?.record && engine.jobs.define(id, local);
    await engine.jobs.update([id], transition, true, define);
    engine.reporter.emit('job', { id, change: 'scheduled' });
    if (this.startsWork()) engine.startDueSoon();
    return { id };
  }

  /** What decides how long the store remembers the job after its last slot. */
  private memo(isRepeat: boolean): Memo {
    const isAtStart = performance.now() - this.openedAt < START_MS;
    return { at: this.engine.now(), kind: isRepeat ? 'repeated' : isAtStart ? 'start' : 'later' };
  }

  /** `revised`, unless the job would have no slot left, and so would leave the list. */
  private revisedWithSlot(
    record: JobRecord,
    parts: Partial<JobSetup>,
    method: keyof typeof NO_SLOT,
  ): Change {
    const change = this.revised(record, parts);
    if (!losesJob(record, change, this.engine.now(), method === 'edit')) return change;
    const error = refusal('conflict', `Job "${record.id}" ${NO_SLOT[method]}`);
    throw Object.assign(error, { field: 'schedule' });
  }

  private revised(record: JobRecord, parts: Partial<JobSetup>): Change & JobState {
    return withJobId(record.id, () => reviseJob(record.id, record, parts, this.engine.now()));
  }
}

/** A job with a <classpath> is locked even if its file says nothing of it. */
function lockedBy(key: 'canBeDisabled' | 'canBeEdited'): string {
  const element = key.toLowerCase();
  return `${key} is false. Set it to true in code, or add <${element}>1</${element}> in XML, where a job with a <classpath> is locked by default`;
}

function parseScheduled(input: ScheduleInput, engine: Engine): { job: Job; persist: boolean } {
  checkRecord(input, 'schedule takes a job');
  const { persist = true, id = `event-${randomBytes(5).toString('hex')}`, ...rest } = input;
  const schedule = input.schedule ?? { at: new Date(engine.now()) };
  const job = parseJob({ ...rest, id, schedule }, engine.options.root);
  // A masked address that was copied from another job has no stored secret to stand for.
  withJobId(id, () => withKeptSecrets(rest, null));
  if (typeof persist !== 'boolean')
    throw new TypeError(`Job "${id}": persist must be true or false`);
  if (persist && job.action.type === 'function') {
    throw new TypeError(
      `Job "${id}": a run function cannot be stored. Name a handler, or set persist: false`,
    );
  }
  return { job, persist };
}

function hasSameTimes({ declared: { settings } }: JobSetup, job: Job): boolean {
  const asStored = (value: unknown): unknown => JSON.parse(JSON.stringify(value));
  const times = ({ schedule, timezone }: Job['settings']) => asStored([schedule, timezone]);
  return isDeepStrictEqual(times(settings), times(job.settings));
}

const locked = (id: string, why: string) => refusal('locked', `Job "${id}" ${why}`);

/** Puts the job's id in front of an error that does not have it. */
function withJobId<T>(id: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (messageOf(error).includes(`"${id}"`)) throw error;
    throw withSubject(`Job "${id}"`, error);
  }
}
