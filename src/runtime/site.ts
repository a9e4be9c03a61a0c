import { join, resolve } from 'node:path';
import { withBundle } from '../actions/bundled-module.js';
import { perform } from '../actions/perform.js';
import { Alerter } from '../alerts/alerter.js';
import { Channels } from '../alerts/channels.js';
import { Monitor } from '../alerts/monitor.js';
import { sendTestAlert } from '../alerts/test-alert.js';
import { Api } from '../api/api.js';
import type { Services } from '../engine/context.js';
import type { Outlook } from '../engine/dispatcher.js';
import { Engine } from '../engine/engine.js';
import { parseLimits, ratesOf } from '../engine/tasks/limits.js';
import type { Enqueue } from '../model/action.js';
import type { Trigger } from '../model/run.js';
import type { Folders } from '../queue/folders.js';
import { openFolders } from '../queue/open-folders.js';
import type { Connection } from '../store/contract.js';
import { connect } from './connect.js';
import { SiteDefinitions } from './definitions.js';
import type { Facade, SiteOptions } from './facade.js';
import type { IdleCache } from './idle-cache.js';
import { IdleStops } from './idle-stops.js';
import { IdleWriter } from './idle-writer.js';
import { jsonFile } from './json-file.js';
import { LiveRelease } from './live-release.js';
import { misreadSchedules } from './misread-schedules.js';
import type { Pending } from './pending.js';
import { RunLog } from './run-log.js';
import { noteStore, secondStoreProblems } from './second-store.js';
import { SelfWaits } from './self-waits.js';
import { Shutdown } from './shutdown.js';
import { labelStore } from './store-label.js';
import { unusedDefinitions } from './unused-definitions.js';

export interface SiteSetup extends Omit<Services, 'detached'> {
  facade: Facade;
  /** The cron's own, with a root that is build output taken back to its project. */
  options: SiteOptions;
  /** Null if the site has another store and names no folder. */
  stateDir: string | null;
  idleCache: IdleCache | null;
  /** The calls of the API that are under way. */
  calls: Pending;
  workWasCalled(): boolean;
  dispatched(outlook: Outlook): void;
}

/** All that an open runtime holds: the engine on its store, the queue's folders and the API. */
export class Site {
  readonly engine: Engine;
  readonly api: Api;
  readonly shutdown: Shutdown;
  readonly idleStops: IdleStops;
  readonly selfWaits: SelfWaits;
  private readonly folders: Folders | null;
  private readonly monitor: Monitor | null = null;
  private readonly idleWriter: IdleWriter | null;
  private readonly runLog: RunLog | null = null;
  private readonly release: LiveRelease;
  private readonly calls: Pending;

  static async open(setup: SiteSetup): Promise<Site> {
    const connection = await connect(setup);
    try {
      const site = new Site(setup, connection);
      // A store that cannot be read or written is reported at the first refresh.
      await site.registerSite(setup.facade.options).catch(() => {});
      return site;
    } catch (error) {
      await connection.close().catch(() => {});
      throw error;
    }
  }

  private constructor(setup: SiteSetup, store: Connection) {
    const { facade, options, me, now, stateDir, idleCache, reporter, fault, workWasCalled } = setup;
    const { gate } = facade;
    const { root, guest = false, runLog } = options;
    const cached = idleCache?.handOver();
    // A guest may read other files than the site does, and would keep replacing the site's cache.
    const parsed = idleCache && !guest ? jsonFile(join(idleCache.dir, 'parsed.json')) : undefined;
    const definitions = new SiteDefinitions(
      options,
      reporter,
      now,
      cached?.watched ?? null,
      parsed,
    );
    this.release = new LiveRelease(facade.options.root, () => engine.poller.settings);
    const { follow } = this.release;
    const channels = options.alerts && new Channels(options.alerts, options.handlers ?? {});
    const openingProblems = channels?.problems ?? [];
    const engine: Engine = new Engine(store, {
      ...{ me, now, root, guest, definitions, reporter, fault, follow },
      perform: withBundle(options, (action, call) => perform(follow(action), call), follow),
      handlers: options.handlers ?? {},
      builtInHandlers: channels?.handlers,
      context: options.context,
      enqueue: ((task, how) => setup.calls.add(this.api.enqueue.one(task, how))) as Enqueue,
      limits: parseLimits(options.limits ?? {}, options.now === undefined),
      rates: ratesOf(options.limits ?? {}),
      middleware: facade.middleware,
      scriptHost: options.scriptHost ?? null,
      concurrency: options.concurrency ?? 4,
      executes: () => guest || options.execute !== false || workWasCalled(),
      wasVisited: () => gate.wasVisited(),
      dispatched: (outlook) => {
        setup.dispatched(outlook);
        this.idleStops.keepAwake?.update();
      },
      onKilledRun: () => this.idleStops.noteStop(false),
      detached: facade.detached,
    });
    if (cached?.lastTrigger) engine.clock.triggered(cached.lastTrigger.by, cached.lastTrigger.at);
    this.engine = engine;
    this.calls = setup.calls;
    this.selfWaits = new SelfWaits(engine);
    this.shutdown = new Shutdown(engine);
    this.idleStops = new IdleStops(engine, options);
    this.folders = openFolders(engine, options, stateDir);
    const startsWork = () => !(guest || facade.isBuilding) || workWasCalled();
    this.api = new Api(engine, {
      folders: this.folders,
      maxTaskBytes: options.queue?.maxTaskBytes,
      startsWork,
      openingProblems,
      setupProblems: async () => [
        ...(options.store || options.stateDir
          ? []
          : await secondStoreProblems(engine, this.release.site)),
        ...(await unusedDefinitions(engine, options, definitions.watched)),
        ...misreadSchedules(engine),
      ],
      idleStops: () => this.idleStops.problems(),
      alertChannels: channels?.configured ?? [],
      testAlert: () => sendTestAlert(engine, channels),
    });
    if (channels?.handlerNames.size) {
      const alerter = new Alerter(engine, this.api, channels);
      this.monitor = new Monitor(engine, alerter, facade.events, startsWork);
    }
    const alertsDueAt = () => this.monitor?.dueAt ?? Infinity;
    // A site with queue folders has to look into them at every trigger, so it never sleeps.
    const maySleep = idleCache && !guest && !this.folders;
    const awakeFrom = () => this.idleStops.keepAwake?.neededFrom ?? Infinity;
    this.idleWriter = maySleep
      ? new IdleWriter(engine, definitions, idleCache, alertsDueAt, awakeFrom)
      : null;
    if (runLog !== undefined) {
      const { path, maxBytes } = typeof runLog === 'string' ? { path: runLog } : runLog;
      const log = new RunLog(resolve(root, path), maxBytes, (found) => reporter.problem(found));
      facade.events.on('run', (run) => log.add(run));
      this.runLog = log;
    }
    for (const problem of openingProblems) reporter.problem(problem);
  }

  /** Tells the store which site uses it, and from which folder. */
  private async registerSite({ root, store, stateDir, guest = false }: SiteOptions): Promise<void> {
    const { engine, release } = this;
    await engine.poller.poll();
    const isDefault = !store && !stateDir;
    if (isDefault) noteStore(engine.store.location);
    const hasNews = isDefault && (await labelStore(engine, root, release.site));
    await release.announce(engine.poller, guest);
    if (!hasNews) return;
    for (const problem of await this.api.formerStores.problems()) engine.reporter.problem(problem);
  }

  async startDue(by: Trigger, budget?: number): Promise<void> {
    this.monitor?.triggered(budget);
    await this.engine.startDue(by, budget);
    void this.folders?.scan();
  }

  /** Goes on with the begun work that is due. */
  async resume(budget?: number): Promise<void> {
    await this.engine.resume(budget);
    void this.engine.dispatcher.idle().then(() => this.idleStops.settle().catch(() => {}));
  }

  /** Resolves when nothing that was triggered is left to do in this process. */
  async idle(): Promise<void> {
    const { engine, folders } = this;
    do {
      await folders?.collecting;
      await engine.dispatcher.idle();
    } while (folders?.collecting);
    await this.idleStops.settle().catch(() => {});
    await this.monitor?.afterTrigger();
    await this.idleWriter?.update();
  }

  /** From now on, nothing new is claimed. */
  drain(): void {
    if (!this.engine.dispatcher.isClosing) this.idleStops.closing();
    this.engine.dispatcher.drain();
  }

  /** `byHost` is true if the host itself is stopping the process. */
  async close(byHost: boolean): Promise<void> {
    this.drain();
    await this.shutdown.run(async () => {
      await this.calls.settled();
      await this.engine.janitor.removeMadeBy(this.engine.me);
      await this.folders?.collecting;
      await this.monitor?.end();
      await this.idleStops.noteWorkLeft(byHost);
      await this.idleWriter?.end();
    });
    await this.idleStops.wakeNextProcess();
    this.runLog?.flush();
  }
}
