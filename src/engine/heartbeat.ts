import { LEASE_MS, RENEW_MS } from '../store/contract.js';

const TICK_MS = 500;
/** A lease this old would end before a heartbeat that runs on time from now had renewed it. */
const OVERDUE_MS = LEASE_MS - RENEW_MS - TICK_MS;

export interface HeartbeatHost {
  renew(): Promise<void>;
  /** Called once a second. */
  watch(): void;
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

  constructor(private readonly host: HeartbeatHost) {}

  /** After a freeze or an outage. Other hosts would take over what it claimed before renewing. */
  get isOverdue(): boolean {
    return performance.now() - this.renewedAt > OVERDUE_MS;
  }

  renew(): Promise<void> {
    const { ticks } = this;
    const at = performance.now();
    this.renewing ??= this.host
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
    if (tick % (1000 / TICK_MS) === 0) this.host.watch();
    if (age >= LEASE_MS - TICK_MS) this.host.lapsed();
    if (this.renewing || (age < RENEW_MS && !this.isOverdue)) return;
    this.renew().catch((error) => this.host.failed(error));
  }
}
