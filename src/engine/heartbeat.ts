import { LEASE_MS, RENEW_MS } from '../store/contract.js';
import type { EngineContext } from './context.js';

const TICK_MS = 500;
/** A lease this old would end before a heartbeat that runs on time from now had renewed it. */
const OVERDUE_MS = LEASE_MS - RENEW_MS - TICK_MS;

/**
 * Keeps the lease, and has the output of attempts written. It counts ticks, not time, so a blocked
 * event loop is not taken for an outage.
 */
export class Heartbeat {
  private readonly timer = setInterval(() => this.tick(), TICK_MS).unref();
  private ticks = 0;
  private renewedAtTick = 0;
  private renewedAt = performance.now();
  private renewing: Promise<void> | null = null;

  constructor(
    private readonly context: EngineContext,
    /** Names the definitions that this process holds. */
    private readonly catalog: () => string,
    private readonly everySecond: () => void,
  ) {}

  /** Renews the lease after a freeze or an outage, as other hosts would take over a new claim. */
  keepLease(): Promise<void> | undefined {
    return this.isOverdue ? this.renew() : undefined;
  }

  private get isOverdue(): boolean {
    return performance.now() - this.renewedAt > OVERDUE_MS;
  }

  /** It also tells other processes how far our runs have come. */
  private renew(): Promise<void> {
    const { ticks } = this;
    const at = performance.now();
    const { store, executor } = this.context;
    const advances = [...executor.advances()];
    this.renewing ??= store
      .renew(this.catalog(), advances.length > 0 ? JSON.stringify(advances) : undefined)
      .then(() => {
        this.renewedAtTick = ticks;
        this.renewedAt = at;
      })
      .finally(() => {
        this.renewing = null;
      });
    return this.renewing;
  }

  async stop(): Promise<void> {
    clearInterval(this.timer);
    await this.renewing?.catch(() => {});
  }

  private tick(): void {
    const tick = ++this.ticks;
    const age = (tick - this.renewedAtTick) * TICK_MS;
    if (tick % (1000 / TICK_MS) === 0) this.everySecond();
    const { executor, members, fault } = this.context;
    for (const attempt of executor.active) attempt.flushOutput();
    // Another host is about to take our runs over, and they must not overlap.
    const isLapsing = age >= LEASE_MS - TICK_MS && members.hasOtherHosts;
    if (isLapsing) executor.interruptAll('Its process lost touch with the store');
    if (this.renewing || (age < RENEW_MS && !this.isOverdue)) return;
    this.renew().catch((error) => fault.set(error));
  }
}
