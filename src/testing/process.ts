import { type Cron, createCron, type Options, type Run } from '../index.js';
import type { Connection, Store } from '../store/contract.js';
import { memoryStore } from '../store/memory.js';
import { contentsOf } from '../store/migrate/contents.js';

/** A member that is on no host and holds no lease, which is how a store sees a dead one. */
const DEAD = 'crashed';

/** A cron that stands for one process of a site, and can be made to die. */
export class Process {
  readonly cron: Cron;
  private member = '';
  private isDead = false;
  private readonly waiting = new Set<() => void>();

  constructor(
    options: Options,
    private readonly store: Store,
    ended: (run: Run) => void,
  ) {
    const connect: Store['connect'] = async (member) => {
      this.member = member.id;
      return this.mortal(await store.connect(member));
    };
    this.cron = createCron({ ...options, store: { connect } });
    this.cron.on('run', (run) => run.status !== 'running' && ended(run));
  }

  /** Resolves when nothing is due or running, or when the process dies. */
  visit(): Promise<void> {
    // The cron's own timers keep no process alive, and a run may be waiting for its timeout.
    const alive = setInterval(() => {}, 60_000);
    return new Promise((resolve) => {
      const over = () => {
        clearInterval(alive);
        this.waiting.delete(over);
        resolve();
      };
      this.waiting.add(over);
      void this.cron.gate.trigger('visit').then(over);
    });
  }

  /** Gives the store as the next process would find it: with this one's claims still open. */
  async crash(): Promise<Store> {
    // biome-ignore lint/complexity/useLiteralKeys: no public method stops a cron without tidying up
    const runtime = await this.cron['runtime']();
    this.isDead = true;
    this.cron.removeAllListeners();
    for (const over of this.waiting) over();
    // Code in this process cannot be killed. It is told to stop, and nothing more is recorded.
    runtime.halt(new Error('The site crashed before the run ended'));
    return this.remains();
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

  /** A member id names a pid, and this pid lives on, so the copy names a dead owner in its place. */
  private async remains(): Promise<Store> {
    const store = memoryStore();
    const from = await this.store.connect({ id: DEAD });
    const to = await store.connect({ id: DEAD });
    const { settings, jobs, receipts, runs } = await contentsOf(from);
    const tasks = await from.tasks({ limit: Infinity });
    const records = { jobs: [...jobs.values()], tasks, receipts: [...receipts], runs };
    await to.restore(JSON.parse(JSON.stringify(records).replaceAll(this.member, DEAD)));
    await to.configure(settings, true);
    await Promise.all([from.close(), to.close()]);
    return store;
  }
}
