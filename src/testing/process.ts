import { type Cron, createCron, type Options, type Run } from '../index.js';
import { keepingAlive } from '../model/time.js';
import type { Connection, Fence, Save, Store } from '../store/contract.js';

/** Where a process is to die, as `TestSite.crashAt` describes it. */
interface CrashPoint {
  step: string;
  saved: boolean;
  checkpoints: number | undefined;
  crash(): Promise<void>;
}

/** A cron that stands for one process of a site, and can be made to die. */
export class Process {
  readonly cron: Cron;
  crashPoint: CrashPoint | undefined;
  private isDead = false;
  private die!: () => void;
  private readonly died = new Promise<void>((resolve) => {
    this.die = resolve;
  });

  constructor(options: Options, store: Store, ended: (run: Run) => void) {
    const connect: Store['connect'] = async (member) => this.crashable(await store.connect(member));
    this.cron = createCron({ ...options, store: { connect } });
    this.cron.on('run', (run) => run.status !== 'running' && ended(run));
    void this.runtime().then((runtime) => runtime.waitForTriggers());
  }

  /** Resolves when nothing is due or running, or when the process dies. */
  visit(): Promise<void> {
    return keepingAlive(Promise.race([this.cron.gate.trigger('visit'), this.died]));
  }

  /** Leaves the store as the next process would find it: with this one's claims still open. */
  async crash(): Promise<void> {
    const runtime = await this.runtime();
    this.isDead = true;
    this.cron.removeAllListeners();
    this.die();
    // Code in this process cannot be killed. It is told to stop, and nothing more is recorded.
    runtime.halt(new Error('The site crashed before the run ended'));
  }

  private runtime() {
    // biome-ignore lint/complexity/useLiteralKeys: no public method does what a kit needs of it
    return this.cron['runtime']();
  }

  /** Passes a save on, unless it is the one at which the process is to crash. */
  private async save(store: Connection, fence: Fence, saves: readonly Save[]): Promise<boolean> {
    const point = this.crashPoint;
    const note = saves.find(({ name }) => name === point?.step)?.note;
    if (!point || !note) return store.save(fence, saves);
    const isCrashPoint =
      note.state !== 'begun' || (point.checkpoints !== undefined && point.checkpoints-- === 0);
    if (!isCrashPoint) return store.save(fence, saves);
    if (point.saved) await store.save(fence, saves);
    this.isDead = true;
    await point.crash();
    return new Promise(() => {});
  }

  /** After a crash, calls on the connection are never answered. */
  private crashable(connection: Connection): Connection {
    return new Proxy(connection, {
      get: (target, name) => {
        const save: Connection['save'] = (fence, saves) => this.save(target, fence, saves);
        const value: unknown = name === 'save' ? save : Reflect.get(target, name);
        if (typeof value !== 'function') return value;
        return (...args: unknown[]) =>
          this.isDead ? new Promise(() => {}) : value.apply(target, args);
      },
    });
  }
}
