import { setImmediate } from 'node:timers/promises';
import type { Outlook } from '../engine/dispatcher.js';
import type { StoreFault } from '../engine/store-fault.js';
import type { Trigger } from '../model/run.js';
import type { Facade } from './facade.js';
import type { IdleCache } from './idle-cache.js';
import { Pending } from './pending.js';
import type { Site } from './site.js';
import { WakeTimes } from './wake-times.js';

/** What triggers need of their runtime. */
export interface Triggered {
  readonly now: () => number;
  readonly fault: StoreFault;
  /** Null unless the runtime is asleep, and may answer a trigger without opening the store. */
  readonly usableCache: IdleCache | null;
  /** Null while the store is not open. */
  readonly site: Site | null;
  readonly isClosing: boolean;
  open(): Promise<Site>;
  /** Resolves when all that triggers have started is done. It never rejects. */
  idle(): Promise<void>;
}

/** Looks for due work at each trigger, and for begun work when its timer fires. */
export class Triggers {
  readonly wakeTimes: WakeTimes;
  private readonly looks = new Pending();
  private count = 0;
  /** That of the last trigger. */
  private budget: number | undefined;
  private idle: Promise<void> | null = null;

  constructor(
    private readonly facade: Facade,
    private readonly runtime: Triggered,
  ) {
    this.wakeTimes = new WakeTimes(facade, runtime.now, () => this.resume());
  }

  /**
   * Resolves when nothing is due or running here, and never rejects. Triggers that come meanwhile
   * get the same promise, so a process that is never idle does not collect them.
   */
  trigger(by: Trigger, budget: number | undefined): Promise<void> {
    return this.facade.detached(() => {
      this.count++;
      this.budget = budget;
      void this.looks.add(this.look(by, budget));
      this.idle ??= this.untilIdle();
      return this.idle;
    });
  }

  /** Call whenever the engine has started all that it can. */
  dispatched(outlook: Outlook): void {
    const hasBegun = this.count > 0 || this.runtime.site?.engine.dispatcher.hasBegun === true;
    this.wakeTimes.update(outlook, hasBegun);
  }

  private async look(by: Trigger, budget: number | undefined): Promise<void> {
    const { runtime, wakeTimes } = this;
    // The response's own listeners, and its last bytes, come first.
    if (by === 'visit' || by === 'beacon') await setImmediate();
    if (runtime.isClosing) return;
    try {
      const at = runtime.now();
      wakeTimes.noteLook(at);
      const outlook = runtime.usableCache?.outlook({ at, by });
      if (outlook === undefined) await (await runtime.open()).startDue(by, budget);
      else wakeTimes.update({ ...outlook, isIdle: true, isOutOfBudget: false }, true);
      wakeTimes.lookSucceeded();
    } catch (error) {
      if (!runtime.isClosing && runtime.fault.problem === null) runtime.fault.set(error);
      wakeTimes.lookFailed(by, budget);
    }
  }

  /** Gives false if the store could not be opened. */
  private resume(): Promise<boolean> {
    const resumed = this.runtime.open().then((site) => site.resume(this.budget));
    return this.looks.add(resumed).then(
      () => true,
      () => this.runtime.isClosing,
    );
  }

  private async untilIdle(): Promise<void> {
    for (let seen = -1; seen !== this.count; ) {
      seen = this.count;
      await this.looks.settled();
      await this.runtime.idle();
    }
    this.idle = null;
  }
}
