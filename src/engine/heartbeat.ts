import { LEASE_MS, RENEW_MS } from '../store/contract.js';

const TICK_MS = 500;
/** A lease this old would end before a heartbeat that runs on time from now had renewed it. */
const OVERDUE_MS = LEASE_MS - RENEW_MS - TICK_MS;

export interface HeartbeatHooks {
  renew(): Promise<void>;
  everySecond(): void;
  /** The lease is about to end, though this process is awake and has tried to renew it. */
  lapsed(): void;
  failed(error: unknown): void;
}

/** Keeps the lease. It counts ticks, not time, so a blocked event loop is not taken for an outage. */
export class Heartbeat {
  private readonly timer = setInterval(() => this.tick(), TICK_MS).unref();
  private ticks = 0;
  private renewedAtTick = 0;
  private renewedAt = performance.now();
  private renewing: Promise<void> | null = null;

  constructor(private readonly hooks: HeartbeatHooks) {}

  /** Renews the lease after a freeze or an outage, as other hosts would take over a new claim. */
  keepLease(): Promise<void> | undefined {
    return this.isOverdue ? this.renew() : undefined;
  }

  private get isOverdue(): boolean {
    return performance.now() - this.renewedAt > OVERDUE_MS;
  }

  private renew(): Promise<void> {
    const { ticks } = this;
    const at = performance.now();
    this.renewing ??= this.hooks
      .renew()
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
    if (tick % (1000 / TICK_MS) === 0) this.hooks.everySecond();
    if (age >= LEASE_MS - TICK_MS) this.hooks.lapsed();
    if (this.renewing || (age < RENEW_MS && !this.isOverdue)) return;
    this.renew().catch((error) => this.hooks.failed(error));
  }
}
