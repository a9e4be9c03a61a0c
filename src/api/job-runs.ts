import { randomBytes } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import type { Engine } from '../engine/engine.js';
import type { JobEntry } from '../engine/jobs/entry.js';
import { summarize } from '../engine/jobs/failed-slots.js';
import { openRun } from '../engine/jobs/progress.js';
import { retirement } from '../engine/jobs/setup.js';
import { checkCallOptions } from '../model/call-options.js';
import { refusal } from '../model/refusal.js';
import type { RunRecord } from '../model/run.js';
import { type Run, viewRun } from '../model/run-view.js';
import type { JobProgress, OpenRun } from '../store/job-state.js';
import { cancelled, runIdIn, whyNotCancelled } from './cancel-run.js';
import { handlerWatch } from './handler-watch.js';
import type { UpdateJob } from './job-update.js';
import { pastSlot, slotRun } from './past-slot.js';
import { slotText } from './slot-text.js';
import type { CancelRunOptions, RunNowOptions } from './types.js';

const conflict = (message: string) => refusal('conflict', message);

/** What owners do to a job's runs: start one, stop one, and deal with those that have failed. */
export class JobRuns {
  constructor(
    private readonly engine: Engine,
    private readonly update: UpdateJob,
  ) {}

  /** Asks for an attempt now: a run of its own or of a past slot, or the retry that is waiting. */
  async runNow(jobId: string, how: RunNowOptions): Promise<Run | { id: string }> {
    const { engine } = this;
    const { caller, callerSignal } = engine.executor;
    checkCallOptions('runNow', how, ['wait', 'slot']);
    if (typeof (how.wait ?? true) !== 'boolean')
      throw new TypeError('"wait" must be true or false');
    const slot = await pastSlot(engine, jobId, how.slot);
    const change = await this.update(jobId, null, ({ progress }, entry) => {
      this.checkCanStart(entry);
      if (progress.owner) throw conflict(`Job "${jobId}" is running already`);
      const now = engine.now();
      if (progress.run?.sleeps && (progress.restUntil ?? 0) > now) {
        const until = slotText(progress.restUntil as number, entry);
        throw conflict(`A run of job "${jobId}" sleeps until ${until}. Wait, or cancel that run`);
      }
      const run = slot
        ? slotRun(entry, slot, now)
        : (progress.run ??
          openRun(`${jobId}@manual-${randomBytes(4).toString('hex')}`, now, now, false, 'manual'));
      return { progress: { ...progress, restUntil: undefined, run: { ...run, asked: true } } };
    });
    const { id, attempt } = (change.progress as JobProgress).run as OpenRun;
    this.ask(jobId);
    if (how.wait === false) return { id };
    const forgetWait = caller && engine.cycles.addJobRun(caller, id);
    const action = engine.jobs.get(jobId)?.action;
    const checkHandler = handlerWatch(engine, action, `The run of job "${jobId}"`);
    const ended = engine.waits.until({
      id,
      accepts: (run) => run.jobId === jobId && run.attempt > attempt && run.status !== 'suspended',
      find: async () => {
        const run = await this.findAttempt(jobId, id, attempt);
        if (!run) await checkHandler?.();
        return run;
      },
      signal: callerSignal,
    });
    return viewRun(await engine.dispatcher.permits.lend(caller, ended).finally(forgetWait));
  }

  /** Stops the job's present run and drops its retry. Unless the run is named, a replay ends too. */
  async cancelRun(id: string, how: CancelRunOptions): Promise<void> {
    const named = runIdIn(how);
    let meant = named;
    const change = await this.update(id, null, (record) => {
      const { run, replay } = record.progress;
      // The change is computed again if another process was faster, and may then find a later run.
      meant ??= run?.id;
      if (meant === undefined && replay)
        return { progress: { ...record.progress, replay: undefined } };
      if (run === undefined || run.id !== meant) throw conflict(whyNotCancelled(record, meant));
      const kept = named === undefined ? undefined : replay;
      return cancelled(record, run, kept, this.engine.now());
    });
    for (const run of change.runs ?? []) this.engine.reporter.run(run);
  }

  /** With `wait`, it resolves once this process has no more of those slots that it can run now. */
  async retryFailed(id: string, wait: boolean): Promise<void> {
    const { executor, dispatcher } = this.engine;
    const { caller } = executor;
    await this.update(id, null, ({ setup: { failedSlots }, progress }, entry) => {
      if (!failedSlots?.ranges.length) throw conflict(`Job "${id}" has no failed slots to run`);
      if (wait) this.checkCanStart(entry);
      const { first, last } = summarize(failedSlots);
      // A replay that is under way has the slots before its own behind it.
      const isReplaying = progress.run?.replayed && !progress.run.cancelling;
      const after = progress.replay?.after ?? (isReplaying ? progress.run?.scheduledAt : first - 1);
      const restUntil = progress.run ? progress.restUntil : undefined;
      return {
        progress: { ...progress, restUntil, replay: { after: after as number, upTo: last } },
      };
    });
    if (wait || !this.engine.options.guest) this.ask(id);
    if (wait && caller?.claim.jobId !== id)
      await dispatcher.permits.lend(caller, this.replayed(id));
  }

  /** Accepts the job's failures, so that `health()` stops reporting them. */
  async dismissFailed(id: string): Promise<void> {
    await this.update(id, 'dismissed', (record, entry) => {
      const setup = { ...record.setup, failedSlots: undefined };
      const cleared = { replay: undefined, crashes: undefined, skips: undefined };
      const progress = { ...record.progress, ...cleared, failure: null };
      return entry.isOver(progress, setup) ? retirement({ setup, progress }) : { setup, progress };
    });
  }

  private ask(id: string): void {
    this.engine.slots.ask(id);
    this.engine.dispatch();
  }

  private checkCanStart(entry: JobEntry): void {
    const { poller, slots, options, traits } = this.engine;
    const { id, action, settings } = entry;
    if (poller.settings.paused) throw conflict('Everything is paused. Resume first');
    if (!options.executes() || slots.canRun(entry)) return;
    if (action?.type === 'missing') throw conflict(action.reason);
    const advice = options.guest ? ". Export the site's cron from visitcron.config.js" : '';
    const why = action && traits.whyOnlySite(action, settings.isolate);
    if (why) throw conflict(`Only the site can run job "${id}": ${why}${advice}`);
    const lacks = action && !entry.matches ? 'newest definition' : 'code';
    throw conflict(`This process does not have the ${lacks} of job "${id}"${advice}`);
  }

  /** The run's next attempt that was not suspended, if some process has made it. */
  private async findAttempt(
    jobId: string,
    id: string,
    made: number,
  ): Promise<RunRecord | undefined> {
    const { engine } = this;
    const read = async () => {
      await engine.refresh();
      const record = engine.jobs.get(jobId)?.record;
      const open = record?.progress.run;
      if (open?.id === id && (open.attempt === made || open.startedAt)) return null;
      if (open?.id === id && record?.lastRun?.status === 'suspended') return null;
      return { record, runs: await engine.store.runs({ id, jobId, limit: 1 }) };
    };
    // The request is stored, so a fault of the store only makes the wait longer.
    const found = await read().catch(() => null);
    // Another process may have taken the run and died.
    if (found === null) return void this.ask(jobId);
    const [run] = found.runs;
    if (run && (run.attempt > made || run.status === 'cancelled')) return run;
    if (!found.record) throw refusal('unknown', `Job "${jobId}" was removed before it ran`);
    throw new Error(`The store has lost the request to run job "${jobId}". Ask again`);
  }

  private async replayed(id: string): Promise<void> {
    const { jobs, slots, dispatcher, me, now } = this.engine;
    const goesOn = (entry = jobs.get(id)) => {
      if (!entry?.record) return false;
      const { owner, run, replay } = entry.record.progress;
      if (owner) return owner === me && !!run?.startedAt && !!(run.repeat || replay);
      const isNext = run ? run.repeat : replay;
      return !!isNext && entry.dueAt <= now() && slots.canRun(entry) && dispatcher.isOpen;
    };
    while (goesOn()) {
      this.ask(id);
      await setTimeout(10);
    }
  }
}
