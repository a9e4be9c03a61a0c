import type { Engine } from '../engine/engine.js';
import type { Problem } from '../model/problem.js';
import type { SiteOptions } from './facade.js';
import { hasRetryBehindOverrun, hasWorkLeft, KeepAwake } from './keep-awake.js';

/** Work that a stop has left for this long is waiting for a visitor. A deploy takes less. */
const WAITING_MS = 60_000;

/** Deals with a host that stops the process while work is left: by `keepAwake`, or by saying so. */
export class IdleStops {
  readonly keepAwake: KeepAwake | null = null;
  private readonly optionProblem: Problem | null = null;
  private readonly isGuest: boolean;
  private wasBusy = false;

  constructor(
    private readonly engine: Engine,
    { keepAwake, guest = false }: SiteOptions,
  ) {
    this.isGuest = guest;
    const made = keepAwake === undefined ? null : KeepAwake.from(keepAwake, engine);
    if (made instanceof KeepAwake) this.keepAwake = guest ? null : made;
    else this.optionProblem = made;
  }

  problems(): Problem[] {
    const { engine, keepAwake, optionProblem } = this;
    const { pingFailure, stops, paused } = engine.poller.settings;
    if (optionProblem) return [optionProblem];
    keepAwake?.recheck();
    if (pingFailure) return [{ ...pingFailure }];
    if (!stops || paused || keepAwake) return [];
    const isWaiting = engine.now() - stops.at > WAITING_MS && !engine.hasOpenClaims;
    if (!stops.byHost && stops.count < 2 && !isWaiting) return [];
    const times = stops.count === 1 ? '' : ` ${stops.count} times`;
    const message = `The site's process was stopped${times} while work was left, which then waits for the next visitor. If the host stops idle sites, set keepAwake to the address of the beacon route.`;
    return [{ level: 'warning', kind: 'keepAwake', message }];
  }

  /** Call when work has gone idle. It drops the notes that no longer hold. */
  async settle(): Promise<void> {
    const { engine } = this;
    const { poller } = engine;
    const { pingFailure, stops } = poller.settings;
    if (this.isGuest || !(pingFailure || stops) || !engine.dispatcher.isOpen) return;
    if (stops) await engine.refresh();
    const isOver = !this.isWorkLeft && !engine.hasOpenClaims;
    if (stops && (this.keepAwake || isOver)) await poller.configure({ stops: null });
    if (pingFailure && !this.keepAwake) await poller.configure({ pingFailure: null });
  }

  /** Call as the process is told to close. */
  closing(): void {
    this.wasBusy = !this.engine.dispatcher.isIdle;
    this.keepAwake?.stop();
  }

  /** Call once its runs have ended. `byHost` is true if the host itself said that it stops it. */
  async noteWorkLeft(byHost: boolean): Promise<void> {
    if (this.isWorkLeft && (byHost || this.wasBusy)) await this.noteStop(byHost);
  }

  /** Call last, once it has let go of the store. */
  async wakeNextProcess(): Promise<void> {
    const { keepAwake, engine } = this;
    if (!keepAwake || !engine.dispatcher.hasBegun) return;
    if (this.isWorkLeft || keepAwake.neededFrom <= engine.now()) await keepAwake.pinger.pingLast();
  }

  /** Also call it on finding that a process was killed in a run with steps. */
  async noteStop(byHost: boolean): Promise<void> {
    const { poller, now } = this.engine;
    if (this.keepAwake || this.isGuest) return;
    const before = poller.settings.stops;
    const count = (before?.count ?? 0) + 1;
    await poller.configure({ stops: { at: now(), count, byHost: byHost || !!before?.byHost } });
  }

  private get isWorkLeft(): boolean {
    const { engine } = this;
    const { outlook, hasBegun } = engine.dispatcher;
    const now = engine.now();
    if (!hasBegun) return false;
    if (hasWorkLeft(engine, now) || hasRetryBehindOverrun(engine, now)) return true;
    // A slot that merely came due in the idle time waits for a trigger, as any slot does.
    return this.wasBusy && outlook.dueAt <= now;
  }
}
