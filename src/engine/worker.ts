import { RUNNING, runRecord } from '../model/run.js';
import type { Attempt } from './attempt.js';
import type { EngineContext } from './context.js';
import type { Heartbeat } from './heartbeat.js';
import { outcomeOf } from './outcome.js';
import type { Permits } from './permits.js';
import { endOrphans } from './rescue.js';
import {
  type AttemptResult,
  type Claim,
  type End,
  type Exchanged,
  type Outcome,
  type Source,
  subjectOf,
} from './source.js';
import type { StepWorker } from './steps/contract.js';

/** What a worker needs of the dispatcher that feeds it. */
export interface WorkerDispatcher extends Pick<StepWorker, 'suspendedBy' | 'giveWay'> {
  readonly permits: Permits;
  /** Whether new work may be claimed now. */
  readonly mayClaim: boolean;
  readonly isClosing: boolean;
  /** The process is shutting down, and has aborted its runs. */
  readonly hasAborted: boolean;
  /** Hands out the free permits. */
  dispatch(): void;
  /** Starts nothing else for a moment, or until the function that it gives is called. */
  delayClaims(): () => void;
}

/**
 * The life of an attempt, for jobs and tasks alike: claim, start, stop, record and rescue.
 * It works in rounds. Each round writes the attempts that have ended and claims the next.
 */
export class Worker<Stored> {
  /** Why the last round failed. A store that can be read and written may still be unable to claim. */
  lastError: unknown = null;
  /** Resolve when code that was told to stop has settled. Its claim is kept until then. */
  readonly overruns = new Map<Promise<void>, Outcome>();
  /** A round is under way. */
  isWriting = false;
  private readonly attempts = new Map<Claim<Stored>, Attempt>();
  /** This process's claims, each until the store has recorded that it is given up. */
  private readonly held = new Set<Claim<Stored>>();
  private ends: End<Stored>[] = [];
  /** Permits for which the next round claims. */
  private reserved = 0;
  private isStarting = false;
  /** How many polls had begun when the last round ended. */
  private pollsAtRound = 0;
  private afterRound: (() => void)[] = [];
  private readonly stepWorker: StepWorker;

  constructor(
    private readonly context: EngineContext,
    readonly source: Source<Stored>,
    private readonly dispatcher: WorkerDispatcher,
    private readonly heartbeat: Heartbeat,
  ) {
    this.stepWorker = {
      now: context.now,
      read: (run) => context.store.saves(run),
      write: (claim, saves) => source.save(claim as Claim<Stored>, saves),
      mayWaitForStore(fault) {
        context.fault.set(fault);
        return !dispatcher.isClosing;
      },
      suspendedBy: () => dispatcher.suspendedBy(),
      giveWay: () => dispatcher.giveWay(),
      reportMisuse: (message) => context.executor.reportMisuse(message),
    };
  }

  /** Some attempts have ended, and the store has not recorded that yet. */
  get hasUnsaved(): boolean {
    return this.ends.length > 0;
  }

  /** Claims and starts up to `count` attempts. */
  claim(count: number): void {
    this.dispatcher.permits.take(count);
    this.reserved += count;
    this.write();
  }

  /** Stops the attempts that someone has cancelled, or that another process has taken over. */
  supervise(): void {
    for (const [claim, attempt] of this.attempts) this.check(claim, attempt);
  }

  /** Ends the claims of dead processes, and frees those of ours that nothing is running. */
  async rescue(): Promise<End<Stored>[]> {
    // A claim of ours is orphaned if the store wrote it and its answer was lost. Only a poll that
    // began after our last round can show that.
    const isCurrent = !this.isWriting && this.pollsAtRound < this.context.poller.answered;
    const known = [...this.held, ...this.ends.map(({ claim }) => claim)];
    const rescued = await endOrphans(this.context, this.source, known, isCurrent);
    if (!this.hasUnsaved && !this.source.hasWork() && this.source.dueAt > this.context.now()) {
      this.lastError = null;
    }
    this.ends.push(...rescued);
    if (rescued.length > 0) await this.save();
    return rescued;
  }

  /** Writes the ends that are only in memory, or waits for a retry. False if the store refuses. */
  async save(): Promise<boolean> {
    if (!this.hasUnsaved && !(this.lastError && this.isWriting)) return true;
    await new Promise<void>((written) => {
      this.afterRound.push(written);
      this.write();
    });
    return this.lastError === null;
  }

  private write(): void {
    if (this.isWriting) return;
    this.isWriting = true;
    void this.context.detached(() => this.writeRounds());
  }

  private async writeRounds(): Promise<void> {
    const { dispatcher } = this;
    let ends: End<Stored>[] = [];
    let waiters: (() => void)[] = [];
    try {
      // The caller may be about to reserve more permits.
      await null;
      do {
        const renewal = this.heartbeat.keepLease();
        // Waiting lets the attempts that end together share the round.
        if (renewal || this.attempts.size > 0) await renewal;
        ends = this.takeEnds();
        if (this.afterRound.length > 0) waiters = this.afterRound.splice(0);
        const { reserved } = this;
        const exchanged = await this.source.exchange(ends, dispatcher.mayClaim ? reserved : 0);
        this.reserved -= reserved;
        dispatcher.permits.giveBack(reserved - exchanged.claimed.length);
        this.lastError = null;
        const written = ends;
        ends = [];
        this.settle(written, exchanged);
        if (waiters.length > 0) for (const resolve of waiters.splice(0)) resolve();
        dispatcher.dispatch();
      } while (this.ends.length > 0 || this.reserved > 0 || this.afterRound.length > 0);
    } catch (error) {
      this.ends.unshift(...ends);
      dispatcher.permits.giveBack(this.reserved);
      this.reserved = 0;
      this.lastError = error ?? 'no reason given';
      this.context.fault.set(error);
      for (const resolve of [...waiters, ...this.afterRound.splice(0)]) resolve();
    }
    this.isWriting = false;
    this.pollsAtRound = this.context.poller.begun;
    dispatcher.dispatch();
  }

  /** A store takes one end for a job or task in each call, so a second waits for the next round. */
  private takeEnds(): End<Stored>[] {
    const { ends } = this;
    this.ends = [];
    if (ends.length < 2) return ends;
    const seen = new Set<string>();
    const repeat = ends.findIndex(({ claim }, index) => seen.add(subjectOf(claim)).size === index);
    if (repeat >= 0) this.ends = ends.splice(repeat);
    return ends;
  }

  private settle(ends: End<Stored>[], { accepted, claimed, skipped }: Exchanged<Stored>): void {
    const { reporter, waits } = this.context;
    let index = 0;
    for (const end of ends) {
      if (end.type !== 'overrun') this.held.delete(end.claim);
      if (!accepted[index++] || end.type === 'release') continue;
      reporter.run(end.outcome.run, end.outcome.thrown);
      waits.recorded(end.outcome.run, end.outcome.retryIn === null);
    }
    for (const run of skipped) reporter.run(run);
    this.isStarting = true;
    for (const claim of claimed) this.start(claim);
    this.isStarting = false;
  }

  private start(claim: Claim<Stored>): void {
    const { executor, reporter } = this.context;
    const { dispatcher } = this;
    this.held.add(claim);
    if (dispatcher.hasAborted) {
      dispatcher.permits.giveBack(1);
      this.ends.push({ type: 'release', claim, outcome: null });
      return;
    }
    // A run that has ended its process before must not keep taking others with it.
    const endDelay = claim.interruptions > 0 ? dispatcher.delayClaims() : undefined;
    if (reporter.wants('running')) reporter.run(runRecord(claim, RUNNING, claim.startedAt));
    const attempt = executor.start(
      claim,
      this.source.policy(claim),
      this.stepWorker,
      (ended, result) => {
        endDelay?.();
        this.finish(claim, ended, result);
      },
    );
    if (attempt.result !== null) return;
    this.attempts.set(claim, attempt);
    // A poll may have brought news while the claim was being confirmed.
    this.check(claim, attempt);
  }

  private check(claim: Claim<Stored>, attempt: Attempt): void {
    const standing = this.source.standing(claim);
    if (standing === 'cancelling') attempt.stop('cancelled', 'Cancelled');
    if (standing === 'lost') attempt.stop('interrupted', 'Another process has taken the run over');
  }

  private finish(claim: Claim<Stored>, attempt: Attempt, result: AttemptResult): void {
    const outcome = outcomeOf(claim, this.source.policy(claim), result, this.context.now());
    const { overrun } = attempt;
    this.attempts.delete(claim);
    this.ends.push({ type: overrun ? 'overrun' : 'finish', claim, outcome });
    if (overrun) this.releaseAfter(overrun, claim, outcome);
    this.source.ended(claim);
    this.dispatcher.permits.release(attempt);
    if (this.isStarting) return;
    this.write();
    this.dispatcher.dispatch();
  }

  private releaseAfter(overrun: Promise<void>, claim: Claim<Stored>, outcome: Outcome): void {
    const released: Promise<void> = overrun.then(() => {
      this.overruns.delete(released);
      this.ends.push({ type: 'release', claim, outcome });
      this.write();
    });
    this.overruns.set(released, outcome);
  }
}
