import type { Trigger } from '../../model/run.js';
import type { Changes, Limit, Save, TaskClaim, TaskEnd, TaskRecord } from '../../store/contract.js';
import type { EngineContext } from '../context.js';
import type { Claim, End, Exchanged, OpenClaim, Source } from '../source.js';
import { DueTimes } from './due-times.js';
import {
  actionOfKind,
  bodyOf,
  endOf,
  factsOf,
  kindsOf,
  releaseOf,
  type TaskBody,
} from './records.js';

interface Stored {
  task: TaskRecord;
  body: TaskBody;
  /** How many polls had begun when it was claimed. Only a later one can show that it was lost. */
  polls: number;
}

/** The queue as a source of work. The store picks the tasks, in the step that claims them. */
export class TaskSource implements Source<Stored> {
  readonly dueTimes: DueTimes;
  /** The kinds of task that this process can run. */
  kinds: readonly string[] = [];
  private claims = new Map<string, TaskClaim>();
  private by: Trigger = 'api';
  private isSeeking = false;
  /** Counts the calls of `seek`, so that an empty answer from before the last one does not count. */
  private seeks = 0;
  /** So many of the next tasks are claimed one by one, as some were interrupted before. */
  private soloClaims = 0;
  private readonly claimListeners: ((id: string) => void)[] = [];
  /** Undefined if the site has none. */
  private readonly limits: Readonly<Record<string, Limit>> | undefined;

  constructor(
    private readonly context: EngineContext,
    limits: Readonly<Record<string, Limit>>,
  ) {
    this.limits = Object.keys(limits).length > 0 ? limits : undefined;
    this.dueTimes = new DueTimes(limits, context.me, context.now);
    context.poller.subscribe((changes, number) => this.polled(changes, number));
  }

  get dueAt(): number {
    return this.dueTimes.nextAt;
  }

  get resumesAt(): number {
    return this.dueAt;
  }

  resume(): void {
    this.trigger('timer');
  }

  trigger(by: Trigger): void {
    this.by = by;
    if (this.dueTimes.mayBeDue) this.seek(by);
  }

  /** Looks for tasks, whatever the last poll said. */
  seek(by = this.by): void {
    this.by = by;
    this.isSeeking = true;
    this.seeks++;
  }

  /** Notes that this process has made a task wait until `runAt`. */
  expect(runAt: number): void {
    this.dueTimes.expect(runAt, this.context.poller.begun);
  }

  /** The listener is told of each task that this process claims. */
  onClaim(listener: (id: string) => void): void {
    this.claimListeners.push(listener);
  }

  cancelTrigger(): void {
    this.isSeeking = false;
  }

  hasWork(): boolean {
    return this.isSeeking;
  }

  ended({ stored }: Claim<Stored>): void {
    this.dueTimes.noteRunning(stored.task.kind, -1);
    if (!this.isSeeking) this.seek();
  }

  async exchange(ends: readonly End<Stored>[], room: number): Promise<Exchanged<Stored>> {
    const { store, now } = this.context;
    const written = ends.map((end) =>
      end.outcome ? endOf(end.type, end.claim, end.outcome) : releaseOf(end.claim.stored.task),
    );
    const makesReady = ends.some(
      ({ type, claim }, i) => claim.group !== null || type === 'release' || isWaiting(written[i]),
    );
    // A task that these ends make ready may be the best one, so claiming waits for the next round.
    const limit = makesReady ? 0 : this.soloClaims > 0 ? Math.min(room, 1) : room;
    if (limit === 0 && ends.length === 0) return { accepted: [], claimed: [], skipped: [] };
    const { seeks, dueTimes, limits } = this;
    const want =
      limit > 0 ? { limit, kinds: dueTimes.unheld(this.kinds), now: now(), limits } : null;
    const answer = await store.handOver(written, want);
    const { accepted, claimed } = answer;
    dueTimes.noteClaim(answer);
    // A task that was enqueued again during its run is added by this very call, perhaps too late
    // for the call's own claim.
    if (answer.hasSuccessors) {
      this.expect(now());
      this.seek();
    }
    // What these ends free of a handler's concurrency limit may count only for the next claim.
    if (limits && ends.some((end) => this.freesCapacity(end))) this.seek();

    if (makesReady) {
      for (const [index, end] of ends.entries()) {
        if (accepted[index]) this.noteEnd(end, written[index] as TaskEnd);
      }
    }
    if (want && this.soloClaims > 0) this.soloClaims--;
    if (claimed.length > 1 && claimed.some((task) => task.interruptions > 0)) {
      // One of them may end the process again. All are put back, to be claimed one by one.
      await store.handOver(claimed.map(releaseOf), null);
      this.soloClaims = claimed.length;
      return { accepted, claimed: [], skipped: [] };
    }
    for (const { id, kind } of claimed) {
      dueTimes.noteRunning(kind, 1);
      for (const listener of this.claimListeners) listener(id);
    }
    if (want && claimed.length < limit && seeks === this.seeks) {
      this.isSeeking = false;
      const needsPoll = dueTimes.foundNoMore(want.now, claimed.length > 0);
      // A fault of the store must not cost the claims, and the next write will meet it.
      if (needsPoll) await this.context.poller.poll().catch(() => {});
    }
    return { accepted, claimed: claimed.map((task) => this.claimOf(task)), skipped: [] };
  }

  save({ id, owner, attempt }: Claim<Stored>, saves: readonly Save[]): Promise<boolean> {
    return this.context.store.save({ of: 'task', id, owner, attempt }, saves);
  }

  policy({ stored }: Claim<Stored>): TaskBody {
    return stored.body;
  }

  standing({ id, owner, attempt, stored }: Claim<Stored>) {
    const polled = this.claims.get(id);
    if (polled?.owner === owner && polled.attempt === attempt) {
      return polled.cancelling && this.isNewer(stored) ? 'cancelling' : 'held';
    }
    return this.isNewer(stored) ? 'lost' : 'held';
  }

  openClaims(): OpenClaim<Stored>[] {
    return Array.from(this.claims.values(), ({ id, owner, attempt, cancelling }) => ({
      id,
      owner,
      cancelling,
      read: async () => {
        const [task] = await this.context.store.tasks({ id, limit: 1 });
        const isSame = task?.owner === owner && task.attempt === attempt;
        return isSame && this.kinds.includes(task.kind) ? this.claimOf(task) : null;
      },
    }));
  }

  private isNewer({ polls }: Stored): boolean {
    return this.context.poller.answered > polls;
  }

  private polled(changes: Changes, number: number): void {
    const { executor, traits } = this.context;
    const all = kindsOf(executor.runnableNames);
    this.kinds = all.filter((kind) => !traits.whyOnlySite(actionOfKind(kind)));
    this.claims = new Map(changes.claims.map((claim) => [claim.id, claim]));
    this.dueTimes.notePoll(changes, number, this.kinds);
  }

  private freesCapacity({ claim }: End<Stored>): boolean {
    const isLimited = this.limits?.[claim.stored.task.kind]?.concurrency !== undefined;
    return isLimited && claim.owner === this.context.me;
  }

  private noteEnd({ type, claim, outcome }: End<Stored>, written: TaskEnd): void {
    const isOwnAttempt = claim.owner === this.context.me && outcome !== null;
    if (isWaiting(written)) this.expect(written.next?.runAt ?? 0);
    else if (claim.group !== null || type === 'release') this.expect(0);
    else return;
    if (claim.group !== null) this.dueTimes.noteGroupFreed();
    // What a rescue has put back waits for a trigger, as the rescuer may be a mere listing.
    if (isOwnAttempt || this.isSeeking) this.seek();
  }

  private claimOf(task: TaskRecord): Claim<Stored> {
    const body = bodyOf(task);
    const { failures, interruptions, group } = task;
    const stored = { task, body, polls: this.context.poller.begun };
    const owner = task.owner as string;
    const { action, args } = body;
    const claim = { owner, failures, interruptions, action, args, group, stored };
    return Object.assign(factsOf(task, body, this.by), claim);
  }
}

const isWaiting = (end: TaskEnd | undefined) => end?.next?.state === 'waiting';
