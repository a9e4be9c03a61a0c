import { type Cron, createCron, type Options, type Run } from '../index.js';
import { keepingAlive } from '../model/time.js';
import type { Connection, Store } from '../store/contract.js';

/** A cron that stands for one process of a site, and can be made to die. */
export class Process {
  readonly cron: Cron;
  private isDead = false;
  private die!: () => void;
  private readonly died = new Promise<void>((resolve) => {
    this.die = resolve;
  });

  constructor(options: Options, store: Store, ended: (run: Run) => void) {
    const connect: Store['connect'] = async (member) => this.mortal(await store.connect(member));
    this.cron = createCron({ ...options, store: { connect } });
    this.cron.on('run', (run) => run.status !== 'running' && ended(run));
  }

  /** Resolves when nothing is due or running, or when the process dies. */
  visit(): Promise<void> {
    return keepingAlive(Promise.race([this.cron.gate.trigger('visit'), this.died]));
  }

  /** Leaves the store as the next process would find it: with this one's claims still open. */
  async crash(): Promise<void> {
    // biome-ignore lint/complexity/useLiteralKeys: no public method stops a cron without tidying up
    const runtime = await this.cron['runtime']();
    this.isDead = true;
    this.cron.removeAllListeners();
    this.die();
    // Code in this process cannot be killed. It is told to stop, and nothing more is recorded.
    runtime.halt(new Error('The site crashed before the run ended'));
  }

  private mortal(connection: Connection): Connection {
    return new Proxy(connection, {
      get: (target, name) => {
        const value: unknown = Reflect.get(target, name);
        if (typeof value !== 'function') return value;
        return (...args: unknown[]) =>
          this.isDead ? new Promise(() => {}) : value.apply(target, args);
      },
    });
  }
}
