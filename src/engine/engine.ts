import type { Trigger } from '../model/run.js';
import { type Connection, RENEW_MS, type Settings, TRIGGER_NOTE_MS } from '../store/contract.js';
import { Dispatcher } from './dispatcher.js';
import { Heartbeat } from './heartbeat.js';
import type { JobEntry } from './jobs/entry.js';
import { type Catalog, Registry } from './jobs/registry.js';
import { CLOCK_STEP_MS } from './jobs/setups.js';
import { Upkeep } from './jobs/upkeep.js';
import { Mirror } from './mirror.js';
import type { Reporter } from './reporter.js';
import { Runner, type RunnerSetup } from './runner.js';
import { serial } from './serial.js';
import type { Shared } from './shared.js';
import type { StoreFault } from './store-fault.js';
import { rewindRetries } from './tasks/rewind.js';
import { Waits } from './waits.js';

export interface EngineSetup extends RunnerSetup {
  me: string;
  now: () => number;
  concurrency: number;
  /** False for a process that only enqueues and steers. */
  executes: boolean;
  /** A tool beside the site, such as the CLI. */
  guest: boolean;
  reporter: Reporter;
  fault: StoreFault;
  traffic: { visited: boolean; busy: boolean };
  /** This process's definitions, or null if they are as they were at the last call. */
  definitions(settings: Settings): Promise<Catalog | null>;
  /** Told when a trigger would next find work. */
  rested(dueAt: number): void;
  /** Runs the function in an async context that no visitor has touched. */
  detached<T>(work: () => T): T;
}

/** Looks at the store when triggered, and has due work done. */
export class Engine implements Shared {
  readonly me: string;
  readonly now: () => number;
  readonly reporter: Reporter;
  readonly runner: Runner;
  readonly mirror: Mirror;
  readonly dispatcher: Dispatcher;
  readonly registry: Registry;
  readonly upkeep: Upkeep;
  readonly waits = new Waits();
  /** Jobs with an open attempt, in any process. */
  readonly running = new Set<JobEntry>();
  readonly heartbeat: Heartbeat;
  lastTrigger: Settings['lastTrigger'];
  /** When the last look began, on the clock of `performance.now()`. */
  lookedAt = -Infinity;
  private unannounced: Settings | null = null;
  /** After this, on the clock of `performance.now()`, nothing new is claimed. */
  private deadline = Infinity;

  constructor(
    store: Connection,
    readonly setup: EngineSetup,
  ) {
    ({ me: this.me, now: this.now, reporter: this.reporter } = setup);
    this.runner = new Runner(setup);
    this.mirror = new Mirror(store, {
      jobChanged: (entry) => this.jobChanged(entry),
      polled: (changes, poll) => this.dispatcher.tasks.polled(changes, poll),
    });
    this.dispatcher = new Dispatcher(this, {
      concurrency: setup.concurrency,
      traffic: setup.traffic,
      mayClaim: () =>
        this.isWilling && (this.deadline === Infinity || performance.now() < this.deadline),
      rested: (dueAt) => {
        const { isIdle } = this.dispatcher;
        if (isIdle) this.deadline = Infinity;
        setup.traffic.busy = !isIdle;
        setup.rested(this.isWilling ? dueAt : Infinity);
      },
    });
    this.registry = new Registry(this, (entry) => this.jobChanged(entry));
    this.upkeep = new Upkeep(this, (entry) => this.jobChanged(entry));
    this.heartbeat = new Heartbeat({
      renew: () => store.renew(this.registry.catalog),
      watch: () => this.watch(),
      lapsed: () => this.lapsed(),
      failed: (error) => this.storeFailed(error),
    });
  }

  storeFailed(error: unknown): void {
    this.setup.fault.set(error);
  }

  /** Brings the copy of the store up to date and mends it. It rejects only if it cannot read. */
  look(): Promise<void> {
    return this.setup.detached(this.lookInTurn);
  }

  private readonly lookInTurn = serial(async () => {
    this.lookedAt = performance.now();
    try {
      await this.mirror.poll();
    } catch (error) {
      this.storeFailed(error);
      throw error;
    }
    await this.reload();
    await this.mend().catch((error) => this.storeFailed(error));
    this.resume();
  });

  /** Starts what is due. With a `budget`, it claims nothing after that many milliseconds. */
  async trigger(by: Trigger, budget = Infinity): Promise<void> {
    const deadline = performance.now() + budget;
    this.lastTrigger = { at: this.now(), by };
    await this.look();
    const { dispatcher } = this;
    const limited = this.deadline < Infinity && !dispatcher.isIdle;
    this.deadline = limited ? Math.max(this.deadline, deadline) : deadline;
    dispatcher.jobs.by = dispatcher.tasks.by = by;
    dispatcher.jobs.wanted = true;
    if (dispatcher.tasks.nextAt <= this.now()) dispatcher.tasks.want();
    dispatcher.fill();
  }

  /** Fills free places with what was asked for already. It may be called from any context. */
  resume(): void {
    this.setup.detached(() => this.dispatcher.fill());
  }

  private get isWilling(): boolean {
    const { executes, fault } = this.setup;
    return executes && fault.problem === null && !this.mirror.settings.paused;
  }

  private jobChanged(entry: JobEntry): void {
    const { record } = entry;
    this.dispatcher.jobs.review(entry);
    this.registry.note(entry);
    this.upkeep.note(entry);
    if (record?.progress.run?.startedAt) this.running.add(entry);
    else this.running.delete(entry);
    const run = record?.lastRun;
    if (run && !this.waits.isEmpty) this.waits.settle(`job:${run.id}:${run.attempt}`, run);
  }

  private async reload(): Promise<void> {
    const { settings } = this.mirror;
    const catalog = await this.setup.definitions(settings);
    if (catalog === null) return;
    await this.registry.load(catalog);
    const { siteZone: timezone, seed } = catalog;
    const ofSite = { timezone, catalog: this.registry.catalog };
    this.unannounced = this.setup.guest ? { seed } : { seed, ...ofSite };
  }

  private async mend(): Promise<void> {
    const { mirror, dispatcher, setup } = this;
    if (setup.fault.problem) {
      // Only a write shows that a full or read-only store works again.
      await mirror.store.configure({}, false);
      // The write that failed may have taken effect only now, as a line that this one completed.
      await mirror.poll();
      setup.fault.problem = null;
      mirror.trustLeasesAt = performance.now() + RENEW_MS;
    }
    await this.announce();
    await dispatcher.jobs.saveUnsaved();
    await this.registry.register();
    await this.upkeep.mend();
    await dispatcher.tasks.mend();
  }

  private async announce(): Promise<void> {
    const { mirror, lastTrigger, unannounced } = this;
    if (unannounced) await mirror.store.renew(this.registry.catalog);
    const news = Object.entries(unannounced ?? {}).filter(
      ([key, value]) => mirror.settings[key as keyof Settings] !== value,
    );
    const noted = mirror.settings.lastTrigger?.at ?? -Infinity;
    const fromTheFuture = noted > this.now() + CLOCK_STEP_MS;
    if (lastTrigger && fromTheFuture) await rewindRetries(mirror, this.now());
    if (lastTrigger && (lastTrigger.at - noted >= TRIGGER_NOTE_MS || fromTheFuture)) {
      news.push(['lastTrigger', lastTrigger]);
    }
    if (news.length > 0) {
      await mirror.store.configure(Object.fromEntries(news), false);
      mirror.settings = { ...mirror.settings, ...Object.fromEntries(news) };
    }
    this.unannounced = null;
  }

  /** A process that is working has to see cancellations, pauses and takeovers without a visit. */
  private watch(): void {
    const { isIdle, jobs, tasks } = this.dispatcher;
    if (isIdle && !jobs.hasUnsaved && !tasks.hasUnsaved) return;
    this.look().catch(() => {});
  }

  /** Another host may be about to take our runs over, and they must not overlap. */
  private lapsed(): void {
    if (!this.mirror.store.remote) return;
    for (const execution of this.runner.active) {
      execution.stop('interrupted', 'Its process lost touch with the store');
    }
  }
}
