import { type Connection, type MemberState, RENEW_MS } from '../store/contract.js';
import { livesHere } from '../store/member.js';
import type { Poller } from './poller.js';

/** A host that was seen this recently may only be asleep. */
const OTHER_HOST_MS = 10 * 60_000;

/**
 * Which of the store's members are alive. A process on this host is asked directly, so it keeps its
 * claims however long it is blocked. Any other is judged by its lease.
 */
export class Members {
  /** As of the last poll. They are read when first needed. */
  private list: Promise<MemberState[]> | null = null;
  /** These two are on the clock of `performance.now()`. */
  private trustLeasesAt = 0;
  private otherHostAt = -Infinity;

  constructor(
    private readonly store: Connection,
    poller: Poller,
    private readonly me: string,
  ) {
    poller.subscribe(() => {
      this.list = null;
      // Once the server is out of reach, it is too late to ask who else uses it.
      if (store.remote) this.noteOtherHosts().catch(() => {});
    });
  }

  /** Whether the store is on a server that another host has lately been using. */
  get hasOtherHosts(): boolean {
    return performance.now() - this.otherHostAt < OTHER_HOST_MS;
  }

  /** An outage has ended every lease, so each holder gets the time of one renewal. */
  outageEnded(): void {
    this.trustLeasesAt = performance.now() + RENEW_MS;
  }

  async isAlive(id: string): Promise<boolean> {
    const lives = livesHere(id);
    if (lives !== undefined) return lives;
    if (performance.now() < this.trustLeasesAt) return true;
    return (await this.all()).some((member) => member.id === id && !member.expired);
  }

  async livingOthers(): Promise<MemberState[]> {
    const lenient = performance.now() < this.trustLeasesAt;
    const others = (await this.all()).filter(({ id }) => id !== this.me);
    return others.filter(({ id, expired }) => livesHere(id) ?? (lenient || !expired));
  }

  private all(): Promise<MemberState[]> {
    this.list ??= this.store.members();
    return this.list;
  }

  private async noteOtherHosts(): Promise<void> {
    const isElsewhere = ({ id, expired }: MemberState) =>
      !expired && id !== this.me && livesHere(id) === undefined;
    if ((await this.all()).some(isElsewhere)) this.otherHostAt = performance.now();
  }
}
