import type { Trigger } from '../../model/run.js';
import type { Changes, Save, TaskClaim, TaskEnd, TaskRecord } from '../../store/contract.js';
import type { EngineContext } from '../context.js';
import type { Claim, End, Exchanged, OpenClaim, Source } from '../source.js';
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
  /** The store's earliest time for any task, of whatever kind, at the last poll. */
  nextAt = Infinity;
  /** The kinds of task that this process can run. */
  kinds: readonly string[] = [];
  private claims = new Map<string, TaskClaim>();
  private by: Trigger = 'api';
  private isSeeking = false;
  /** Rises whenever new work may have come, so that an empty answer from before does not count. */
  private hints = 0;
  /** A claim at this time found nothing, so what was due by then is not for this process. */
  private emptyAt = -Infinity;
  /** The earliest delay that this process has set itself. A task of another kind can hide it. */
  private ownAt = Infinity;
  private ownAtPolls = 0;
  /** Tasks may be delayed until after the times above, which only a poll would show. */
  private mayHideDelays = false;
  /** So many of the next tasks are claimed one by one, as some were interrupted before. */
  private singles = 0;

  constructor(
    private readonly context: EngineContext,
    private readonly onClaimed: (count: number) => void,
  ) {
    context.poller.subscribe((changes, number) => this.polled(changes, number));
  }

  get dueAt(): number {
    return Math.min(this.nextAt > this.emptyAt ? this.nextAt : Infinity, this.ownAt);
  }

  get resumesAt(): number {
    return this.dueAt;
  }

  resume(): void {
    this.trigger('timer');
  }

  trigger(by: Trigger): void {
    this.by = by;
    if (Math.min(this.nextAt, this.ownAt) <= this.context.now()) this.seek(by);
  }

  /** Looks for tasks, whatever the last poll said. */
  seek(by = this.by): void {
    this.by = by;
    this.isSeeking = true;
    this.hints++;
  }

  /** Notes that this process has made a task wait until `runAt`. */
  expect(runAt: number): void {
    this.ownAt = Math.min(this.ownAt, runAt);
    this.ownAtPolls = this.context.poller.begun;
    this.mayHideDelays ||= runAt > 0;
  }

  cancelTrigger(): void {
    this.isSeeking = false;
  }

  hasWork(): boolean {
    return this.isSeeking;
  }

  ended(): void {
    if (!this.isSeeking) this.seek();
  }

  async exchange(ends: readonly End<Stored>[], room: number): Promise<Exchanged<Stored>> {
    const { store, now } = this.context;
    const written = ends.map((end) =>
      end.outcome ? endOf(end.type, end.claim, end.outcome) : releaseOf(end.claim.stored.task),
    );
    const frees = ends.some(
      ({ type, claim }, i) => claim.group !== null || type === 'release' || isWaiting(written[i]),
    );
    // A task that these ends make ready may be the best one, so claiming waits for the next round.
    const limit = frees ? 0 : this.singles > 0 ? Math.min(room, 1) : room;
    if (limit === 0 && ends.length === 0) return { accepted: [], claimed: [], skipped: [] };
    const { hints, kinds } = this;
    const want = limit > 0 ? { limit, kinds, now: now() } : null;
    const { accepted, claimed } = await store.handOver(written, want);

    if (frees) {
      for (const [index, end] of ends.entries()) {
        if (accepted[index]) this.noteEnd(end, written[index] as TaskEnd);
      }
    }
    if (want && this.singles > 0) this.singles--;
    if (claimed.length > 1 && claimed.some((task) => task.interruptions > 0)) {
      // Only the claim shows this, so all are put back before any can take the process down.
      await store.handOver(claimed.map(releaseOf), null);
      this.singles = claimed.length;
      return { accepted, claimed: [], skipped: [] };
    }
    this.onClaimed(claimed.length);
    if (want && claimed.length < limit && hints === this.hints) {
      this.foundNoMore(want.now);
      if (this.mayHideDelays && this.dueAt === Infinity)
        await this.context.poller.poll().catch(() => {});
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

  private polled({ claims, nextTaskAt }: Changes, number: number): void {
    const { executor, traits } = this.context;
    const all = kindsOf(executor.runnableNames);
    this.kinds = all.filter((kind) => !traits.whyOnlySite(actionOfKind(kind)));
    this.claims = new Map(claims.map((claim) => [claim.id, claim]));
    this.nextAt = nextTaskAt;
    if (number > this.ownAtPolls && nextTaskAt > this.ownAt) this.ownAt = Infinity;
    this.mayHideDelays = nextTaskAt < Infinity;
    if (nextTaskAt > this.emptyAt) this.emptyAt = -Infinity;
  }

  private noteEnd({ type, claim, outcome }: End<Stored>, written: TaskEnd): void {
    const isOwnAttempt = claim.owner === this.context.me && outcome !== null;
    if (isWaiting(written)) this.expect(written.next?.runAt ?? 0);
    else if (claim.group !== null || type === 'release') this.expect(0);
    else return;
    this.mayHideDelays ||= claim.group !== null;
    // What a rescue has put back waits for a trigger, as the rescuer may be a mere listing.
    if (isOwnAttempt || this.isSeeking) this.seek();
  }

  private foundNoMore(now: number): void {
    this.isSeeking = false;
    this.emptyAt = now;
    if (this.ownAt <= now) this.ownAt = Infinity;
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
