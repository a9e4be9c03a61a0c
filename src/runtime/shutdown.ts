import type { Engine } from '../engine/engine.js';
import { refusal } from '../model/refusal.js';
import { MAX_DELAY, within } from '../model/time.js';
import { endMember } from '../store/member.js';

/** How long code that was told to stop gets to do so. */
const STOP_GRACE_MS = 3000;
/** How long a store that does not answer is waited for. */
const RELEASE_MS = 3000;

/** The steps of `close()`: stop claiming, wait for runs, abort the rest, and release everything. */
export class Shutdown {
  private readonly timers: NodeJS.Timeout[] = [];
  private timeIsUp!: () => void;
  private readonly timedOut = new Promise<void>((resolve) => {
    this.timeIsUp = resolve;
  });

  constructor(private readonly engine: Engine) {}

  /** Stops waiting for runs after this many milliseconds. The earliest of several calls counts. */
  abortAfter(timeout: number): void {
    if (timeout <= MAX_DELAY) this.timers.push(setTimeout(this.timeIsUp, timeout).unref());
  }

  /** `lastWrites` are made once all runs are recorded, while the store is still open. */
  async run(lastWrites: () => Promise<void>): Promise<void> {
    const { dispatcher, executor, waits, fault } = this.engine;
    dispatcher.drain();
    this.engine.dispatch();
    await within(Infinity, Promise.race([dispatcher.idle(), this.timedOut]));
    for (const timer of this.timers) clearTimeout(timer);

    const aborts = executor.active.size > 0;
    this.abort();
    await within(STOP_GRACE_MS, dispatcher.idle());
    if (aborts) await within(STOP_GRACE_MS, this.overrunsSettled());
    await within(RELEASE_MS, Promise.all(this.engine.workers.map((worker) => worker.save())));
    waits.close(
      refusal('closed', 'The cron was closed before the run ended. It is still to be run.'),
    );
    await within(
      RELEASE_MS,
      lastWrites().catch((error) => fault.set(error)),
    );
    executor.close();

    // Code that ignores its signal keeps its claim, and so this member, for as long as it runs.
    if (this.overruns().length > 0) void this.overrunsSettled().then(() => this.leave());
    else await within(RELEASE_MS, this.leave());
  }

  /** Stops everything in this process, and releases nothing in the store. */
  halt(reason: Error): void {
    this.abort();
    this.engine.waits.close(reason);
    this.engine.executor.close();
    endMember(this.engine.me);
    void this.engine.heartbeat.stop();
  }

  private abort(): void {
    this.engine.dispatcher.abort();
    this.engine.executor.interruptAll('Its process was shutting down');
  }

  private overruns(): Promise<void>[] {
    return this.engine.workers.flatMap((worker) => [...worker.overruns.keys()]);
  }

  private async overrunsSettled(): Promise<void> {
    await Promise.all(this.overruns());
    await this.engine.dispatcher.idle();
  }

  private async leave(): Promise<void> {
    const { me, heartbeat, store } = this.engine;
    endMember(me);
    await heartbeat.stop();
    this.engine.fault.close();
    // A membership that cannot be ended runs out with its lease.
    await store.close().catch(() => {});
  }
}
