import { setImmediate, setTimeout } from 'node:timers/promises';
import type { Api } from '../api/api.js';
import type { Health } from '../api/types.js';
import { projectOptions } from '../definitions/project-options.js';
import { Reporter } from '../engine/reporter.js';
import { StoreFault } from '../engine/store-fault.js';
import type { Enqueue } from '../model/action.js';
import { HOLD, HOLD_MS, proofOf } from '../model/ping.js';
import { messageOf, type Problem } from '../model/problem.js';
import { refusal } from '../model/refusal.js';
import type { Trigger } from '../model/run.js';
import { keepingAlive, within } from '../model/time.js';
import { parseDuration } from '../schedule/duration.js';
import type { Duration } from '../schedule/types.js';
import { resolveStateDir } from '../store/file/state-dir.js';
import { newMemberId } from '../store/member.js';
import type { Facade, SiteOptions } from './facade.js';
import { HotReload } from './hot-reload.js';
import { IdleCache } from './idle-cache.js';
import { OutageWatch } from './outage-watch.js';
import { closeOnHostExit } from './passenger.js';
import { Pending } from './pending.js';
import type { Site } from './site.js';
import { siteClock } from './site-clock.js';
import { touchLabel } from './store-label.js';
import { type Triggered, Triggers } from './triggers.js';

/** How long `close()` waits for an alert about the store that is being sent. */
const LAST_ALERT_MS = 3000;

/**
 * asleep -> opening -> open -> closing -> closed. A failure to open goes back to `asleep`, and
 * `close()` leaves any state. While it is asleep, the idle cache answers triggers.
 */
type State =
  | { name: 'asleep' }
  | { name: 'opening'; opened: Promise<Site> }
  | { name: 'open'; site: Site }
  | { name: 'closing'; opened: Promise<Site | null>; site: Site | null; closed: Promise<void> }
  | { name: 'closed' };

/** A cron from its first trigger to its close. It owns the wake time, the timers and the shutdown. */
export class Runtime implements Triggered {
  readonly now: () => number;
  readonly fault: StoreFault;
  /** Calls of the API that are under way. `close()` waits for them before it lets go of the store. */
  readonly calls = new Pending();
  private state: State = { name: 'asleep' };
  private readonly me = newMemberId();
  private readonly options: SiteOptions;
  /** Null if the site has another store and names no folder. */
  private readonly stateDir: string | null;
  private readonly idleCache: IdleCache | null;
  private readonly reporter: Reporter;
  private readonly hotReload: HotReload | undefined;
  private readonly triggers: Triggers;
  /** Null in a process that sends no alerts. */
  private readonly outages: OutageWatch | null;
  /** What `work()` gave, once it has been called. */
  private working: Promise<void> | null = null;
  private readonly onClosed: (() => void)[] = [];

  constructor(private readonly facade: Facade) {
    const { events } = facade;
    const { root, stateDir, store } = facade.options;
    const options = projectOptions(facade.options);
    this.options = options;
    this.now = siteClock(options);
    this.stateDir = store && stateDir === undefined ? null : resolveStateDir(root, stateDir);
    const ownStore = store ? undefined : (this.stateDir as string);
    if (ownStore && stateDir === undefined && !options.guest) touchLabel(ownStore);
    this.idleCache = ownStore ? new IdleCache(ownStore, options, facade.middleware, this.me) : null;
    this.reporter = new Reporter(events, options.logger ?? console);
    this.fault = new StoreFault(this.reporter, ownStore, () => this.outages?.storeFailed());
    const sendsAlerts = options.alerts && !options.guest && !facade.isBuilding;
    this.outages = sendsAlerts ? this.watchOutages() : null;
    this.triggers = new Triggers(facade, this);
    this.hotReload =
      facade.origin && new HotReload(this, ownStore ?? this.me, facade, facade.origin);
    if (ownStore) this.hotReload?.sharesStoreWith([ownStore]);
  }

  /** Null until the store has been reached, and after the close. */
  get openApi(): Api | null {
    return this.site?.api ?? null;
  }

  /** Calls the API, once the store is open. */
  call<T>(method: (api: Api) => Promise<T>): Promise<T> {
    return this.calls.add(this.open().then(({ api }) => method(api)));
  }

  /** Does what is due. It resolves when nothing is due or running here, and never rejects. */
  wake(by: Trigger, budget?: number): Promise<void> {
    return this.triggers.trigger(by, budget);
  }

  async idle(): Promise<void> {
    await this.site?.idle();
    await this.outages?.checkIfDue();
  }

  runDue(): Promise<void> {
    const done = keepingAlive(this.wake(this.facade.options.guest ? 'cli' : 'api'));
    return this.site?.selfWaits.exceptForCaller(done) ?? done;
  }

  work(): Promise<void> {
    if (this.state.name === 'closed') return Promise.resolve();
    this.working ??= keepingAlive(new Promise((end) => this.onClosed.push(end)));
    this.triggers.wakeTimes.startTimer();
    return this.working;
  }

  async health(): Promise<Health> {
    const { ofStore, found } = await this.examine();
    const problems = ofStore ? [ofStore, ...found] : found;
    return { ok: problems.every(({ level }) => level !== 'error'), problems };
  }

  /** Gives the proof that this process has had a request of `keepAwake`, its own or another's. */
  async answerPing(challenge: string): Promise<string> {
    const isOwn = this.site?.idleStops.keepAwake?.pinger.received(challenge);
    if (!isOwn && challenge.endsWith(HOLD)) await setTimeout(HOLD_MS);
    return proofOf(challenge, this.me);
  }

  /** `byHost` is true if the host itself is stopping the process. */
  close(timeout: Duration | undefined, byHost = false): Promise<void> {
    const limit =
      timeout === undefined ? Infinity : timeout === 0 ? 0 : parseDuration(timeout, 'timeout');
    if (this.state.name === 'closed') return Promise.resolve();
    const { opened, closed, site } =
      this.state.name === 'closing' ? this.state : this.beginClosing(byHost);
    // Each call counts, since a second may be in more of a hurry than the first.
    void opened.then((open) => open?.shutdown.abortAfter(limit));
    return site?.selfWaits.exceptForCaller(closed) ?? closed;
  }

  /** From now on nothing starts without a trigger. For test kits. */
  waitForTriggers(): void {
    this.triggers.wakeTimes.waitForTriggers();
  }

  /** Stops as a killed process does: runs are told to stop, and nothing is tidied. For test kits. */
  halt(reason: Error): void {
    this.triggers.wakeTimes.stop();
    void this.outages?.stop();
    this.site?.shutdown.halt(reason);
    this.finishClosing();
  }

  get usableCache(): IdleCache | null {
    return this.state.name === 'asleep' && !this.options.guest ? this.idleCache : null;
  }

  get site(): Site | null {
    return 'site' in this.state ? this.state.site : null;
  }

  get isClosing(): boolean {
    return this.state.name === 'closing' || this.state.name === 'closed';
  }

  open(): Promise<Site> {
    const { state, site } = this;
    if (site) return Promise.resolve(site);
    if (state.name === 'opening') return state.opened;
    if (state.name !== 'asleep')
      return Promise.reject(refusal('closed', 'The cron has been closed'));
    const opened = this.facade.detached(() => this.connect());
    this.state = { name: 'opening', opened };
    return opened;
  }

  private async examine(): Promise<{ ofStore: Problem | null; found: Problem[] }> {
    let failure: Problem | null = null;
    const found = await this.call((api) => api.problems()).catch((error) => {
      failure = { level: 'error', kind: 'store', message: messageOf(error) };
      return [];
    });
    return { ofStore: this.site?.engine.storeProblem ?? this.fault.problem ?? failure, found };
  }

  private watchOutages(): OutageWatch {
    const { options, stateDir, reporter, now } = this;
    const { detached } = this.facade;
    const enqueue = ((task, how) => this.call((api) => api.enqueue.one(task, how))) as Enqueue;
    const probe = async () => (await this.examine()).ofStore;
    return new OutageWatch({ options, stateDir, reporter, now, detached, enqueue, probe });
  }

  private async connect(): Promise<Site> {
    const { facade, options, me, now, stateDir, idleCache, reporter, fault } = this;
    try {
      // Loading blocks the event loop, so visitors are let in before it and after it.
      await setImmediate();
      const { Site } = await import('./site.js');
      await setImmediate();
      const site = await Site.open({
        ...{ facade, options, me, now, stateDir, idleCache, reporter, fault },
        calls: this.calls,
        workWasCalled: () => this.working !== null,
        dispatched: (outlook) => this.triggers.dispatched(outlook),
      });
      const { store } = site.engine;
      this.outages?.storeOpened();
      if (store.remote) facade.gate.lookLessOften();
      this.onClosed.push(closeOnHostExit((timeout) => this.close(timeout, true)));
      const { state } = this;
      this.state = state.name === 'closing' ? { ...state, site } : { name: 'open', site };
      if (this.hotReload && options.store) {
        const members = await store.members().catch(() => []);
        this.hotReload.sharesStoreWith(members.map(({ id }) => id));
      }
      return site;
    } catch (error) {
      if (this.state.name === 'opening') this.state = { name: 'asleep' };
      const { file = 'visitcron', message } = fault.set(error);
      throw new Error(`${file}: ${message}`, { cause: error });
    }
  }

  private beginClosing(byHost: boolean): State & { name: 'closing' } {
    const { state, site } = this;
    const opened =
      state.name === 'opening' ? state.opened.catch(() => null) : Promise.resolve(site);
    this.triggers.wakeTimes.stop();
    // No await may come first when the site is open, or a backlog would claim once more.
    site?.drain();
    const alerted = this.outages?.stop();
    const shutDown = async () => {
      const open = await opened;
      if (open) await open.close(byHost);
      else this.idleCache?.leave();
      if (alerted) await within(LAST_ALERT_MS, alerted);
    };
    const closed = this.facade.detached(() => shutDown().finally(() => this.finishClosing()));
    this.state = { name: 'closing', opened, site, closed };
    return this.state;
  }

  private finishClosing(): void {
    this.state = { name: 'closed' };
    this.hotReload?.closed();
    for (const listener of this.onClosed.splice(0)) listener();
  }
}
