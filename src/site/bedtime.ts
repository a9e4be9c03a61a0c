import type { Site } from './site.js';
import type { Slumber } from './slumber.js';

/** A busy site leaves a note at most this often. */
const PAUSE_MS = 1000;

/** Leaves the note on which the next process can sleep, whenever this one has nothing left to do. */
export class Bedtime {
  private noted = '';
  private ended = false;
  private triedAt = -Infinity;
  private timer: NodeJS.Timeout | undefined;
  private writing: Promise<void> | null = null;

  constructor(
    private readonly site: Site,
    private readonly slumber: Slumber,
  ) {}

  /** Call when the site has fallen idle. */
  consider(): Promise<void> | undefined {
    const wait = this.triedAt + PAUSE_MS - performance.now();
    if (wait <= 0) return this.write();
    this.timer ??= setTimeout(() => this.write(), wait).unref();
    return undefined;
  }

  async end(): Promise<void> {
    await this.writing;
    await this.write();
    this.ended = true;
  }

  /** Never rejects: without a note, the next process merely loads the engine. */
  private write(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.triedAt = performance.now();
    this.writing ??= this.note()
      .catch(() => {})
      .finally(() => {
        this.writing = null;
      });
    return this.writing;
  }

  private async note(): Promise<void> {
    const { engine, definitions } = this.site.parts;
    const { dispatcher, registry, upkeep, setup } = engine;
    const journal = this.slumber.journal();
    const state = () => `${journal} ${JSON.stringify(definitions.watched)}`;
    if (journal === null || this.ended || !dispatcher.isIdle || state() === this.noted) return;
    // Only if nothing was written across a whole look does the engine know all that the journal holds.
    await engine.look();
    const { watched, problems } = definitions;
    const mended = registry.isSettled && upkeep.isSettled && dispatcher.tasks.claims.length === 0;
    const sound = setup.fault.problem === null && problems.every(({ level }) => level !== 'error');
    if (!watched || !mended || !sound || !dispatcher.isIdle) return;
    if (journal !== this.slumber.journal()) return;
    const dueAt = Math.min(dispatcher.jobs.agenda.nextAt, dispatcher.tasks.nextAt);
    this.slumber.write({
      watched,
      journal,
      catalog: registry.catalog,
      at: engine.now(),
      dueAt: dueAt === Infinity ? null : Math.max(0, dueAt),
      lastTrigger: engine.lastTrigger,
    });
    this.noted = state();
  }
}
