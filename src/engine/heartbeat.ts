import { LEASE_MS, RENEW_MS } from '../store/contract.js';

const TICK_MS = 500;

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
  private renewing: Promise<void> | null = null;

  constructor(private readonly host: HeartbeatHost) {}

  async stop(): Promise<void> {
    clearInterval(this.timer);
    await this.renewing;
  }

  private tick(): void {
    const tick = ++this.ticks;
    const age = (tick - this.renewedAtTick) * TICK_MS;
    if (tick % (1000 / TICK_MS) === 0) this.host.watch();
    if (age >= LEASE_MS - TICK_MS) this.host.lapsed();
    if (age < RENEW_MS || this.renewing) return;
    this.renewing = this.host
      .renew()
      .then(() => {
        this.renewedAtTick = tick;
      })
      .catch((error) => this.host.failed(error))
      .finally(() => {
        this.renewing = null;
      });
  }
}
