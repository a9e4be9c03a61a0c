import type { Changes, HandOver, Limit, TaskRecord } from '../../store/contract.js';
import { WRONG_CLOCK_MS } from '../../store/limits.js';

/** When this process could next claim a task, from polls, claims and its own writes. */
export class DueTimes {
  /** As of the last poll, by kind: its earliest task, and how many of it others are running. */
  private polled: { kind: string; at: number; others: number }[] = [];
  /** By kind, the end of the wait that its rate imposes. No later event can shorten it. */
  private readonly heldUntil = new Map<string, number>();
  /** By limited kind, how many of it this process is running. */
  private readonly own = new Map<string, number>();
  /** A claim at this time found nothing, so what was due by then cannot be had. */
  private emptyAt = -Infinity;
  /** The earliest time that this process has given to a task, and how many polls had begun then. */
  private expected = { at: Infinity, polls: 0 };
  private othersClaims = 0;
  /** Since the last poll, we have left tasks for later. */
  private hasPutOff = false;
  /** Since the last poll, we have added or uncovered a task that a group or a limit may hold back. */
  private mayBeHeld = false;

  constructor(
    private readonly limits: Readonly<Record<string, Limit>>,
    private readonly me: string,
    private readonly now: () => number,
  ) {}

  /** It leaves out what a claim has already looked for in vain. */
  get nextAt(): number {
    return this.earliestAfter(this.emptyAt);
  }

  /** Whether a trigger should look, though a claim may have found nothing before. */
  get mayBeDue(): boolean {
    return this.earliestAfter(-Infinity) <= this.now();
  }

  /** The earliest task that its rate allows, even if it has to wait for a run in another process. */
  get earliest(): number {
    return Math.min(...this.polled.map(({ kind, at }) => Math.max(at, this.heldTill(kind))));
  }

  /** Those of the kinds that are worth asking for. */
  unheld(kinds: readonly string[]): readonly string[] {
    if (this.heldUntil.size === 0) return kinds;
    return kinds.filter((kind) => this.heldTill(kind) <= this.now());
  }

  expect(at: number, polls: number): void {
    this.expected = { at: Math.min(this.expected.at, at), polls };
    this.hasPutOff ||= at > 0;
  }

  noteGroupFreed(): void {
    this.mayBeHeld = true;
  }

  /** If another process's run holds the task back, only a poll shows that there is one to watch. */
  noteAdded({ kind, group }: TaskRecord): void {
    this.mayBeHeld ||= group !== null || kind in this.limits;
  }

  notePoll({ nextTasks, claims }: Changes, number: number, kinds: readonly string[]): void {
    const others = claims.filter(({ owner }) => owner !== this.me);
    this.polled = kinds.flatMap((kind) => {
      const at = nextTasks[kind];
      return at === undefined
        ? []
        : { kind, at, others: others.filter((c) => c.kind === kind).length };
    });
    this.hasPutOff = false;
    this.mayBeHeld = false;
    const first = Math.min(...this.polled.map(({ at }) => at));
    if (number > this.expected.polls && first > this.expected.at) this.expected.at = Infinity;
    // A process whose runs have ended may have stopped, and left their queue to us.
    if (first > this.emptyAt || others.length < this.othersClaims) this.emptyAt = -Infinity;
    this.othersClaims = others.length;
  }

  noteClaim({ heldUntil }: HandOver): void {
    for (const [kind, until] of heldUntil ? Object.entries(heldUntil) : []) {
      this.heldUntil.set(kind, until);
      this.hasPutOff = true;
    }
  }

  /** `change` is 1 when a task of this kind starts here, and -1 when it ends. */
  noteRunning(kind: string, change: number): void {
    if (this.limits[kind]) this.own.set(kind, (this.own.get(kind) ?? 0) + change);
  }

  /**
   * A claim at this time got fewer tasks than it asked for. True if only a poll can show when the
   * next is due. If it `gotSome`, another claim follows their end, so less has to be known now.
   */
  foundNoMore(now: number, gotSome: boolean): boolean {
    this.emptyAt = now;
    if (this.expected.at <= now) this.expected.at = Infinity;
    const passed = this.polled.filter(({ kind, at }) => Math.max(at, this.heldTill(kind)) <= now);
    if (this.hasPutOff || passed.some(({ at }) => at > 0)) return true;
    return !gotSome && (this.mayBeHeld || passed.length > 0);
  }

  private earliestAfter(time: number): number {
    let earliest = this.expected.at;
    for (const { kind, at, others } of this.polled) {
      const { concurrency = Infinity } = this.limits[kind] ?? {};
      const dueAt = Math.max(at, this.heldTill(kind));
      const isFull = others + (this.own.get(kind) ?? 0) >= concurrency;
      if (dueAt > time && !isFull) earliest = Math.min(earliest, dueAt);
    }
    return earliest;
  }

  private heldTill(kind: string): number {
    const until = this.heldUntil.get(kind);
    if (until === undefined) return -Infinity;
    const longest = (this.limits[kind]?.rate?.window ?? 0) + WRONG_CLOCK_MS;
    return until - this.now() > longest ? -Infinity : until;
  }
}
