import type { Engine } from '../engine/engine.js';
import { serial } from '../engine/serial.js';
import type { SiteDefinitions } from './definitions.js';
import type { IdleCache } from './idle-cache.js';

/** A busy site writes the cache at most this often. */
const PAUSE_MS = 1000;

const asJson = (time: number) => (time === Infinity ? null : Math.max(0, time));

/** Writes the idle cache for the next process, whenever this one has nothing left to do. */
export class IdleWriter {
  private written = '';
  private hasEnded = false;
  private triedAt = -Infinity;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly engine: Engine,
    private readonly definitions: SiteDefinitions,
    private readonly cache: IdleCache,
    /** When the site has to check for alerts. */
    private readonly alertsDueAt: () => number,
    /** From when it has to keep itself awake. */
    private readonly awakeFrom: () => number,
  ) {}

  /** Call when the site has fallen idle. */
  async update(): Promise<void> {
    const wait = this.triedAt + PAUSE_MS - performance.now();
    if (wait <= 0) await this.writeNow();
    else this.timer ??= setTimeout(this.writeNow, wait).unref();
  }

  async end(): Promise<void> {
    await this.writeNow();
    this.hasEnded = true;
  }

  /** Never rejects: without the cache, the next process merely loads the engine. */
  private readonly writeNow = serial(() => {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.triedAt = performance.now();
    return this.write().catch(() => {});
  });

  private async write(): Promise<void> {
    const { engine, definitions, cache } = this;
    const journal = cache.journalSignature();
    const state = () => `${journal} ${JSON.stringify(definitions.watched)} ${this.alertsDueAt()}`;
    if (journal === null || this.hasEnded || !engine.dispatcher.isIdle) return;
    if (state() === this.written) return;
    // Only if nothing was written across a whole refresh does the engine know all of the journal.
    await engine.refresh();
    const { watched, problems } = definitions;
    const isSound = problems.every(({ level }) => level !== 'error');
    if (!watched || !isSound || !engine.isSettled || journal !== cache.journalSignature()) return;
    const dueAt = Math.min(engine.slots.dueAt, engine.tasks.dueTimes.earliest, this.alertsDueAt());
    const resumesAt = Math.min(engine.dispatcher.outlook.resumesAt, this.awakeFrom());
    cache.write({
      watched,
      journal,
      catalog: engine.registry.catalog,
      at: engine.now(),
      dueAt: asJson(dueAt),
      resumesAt: asJson(resumesAt),
      lastTrigger: engine.clock.lastTrigger,
    });
    this.written = state();
  }
}
