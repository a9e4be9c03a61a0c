import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { serial } from '../engine/serial.js';
import type { Problem } from '../model/problem.js';
import { makePrivateFolder } from '../store/file/folder.js';
import { listFolder } from './listing.js';

/** Between triggers, a folder's listing is trusted for this long. */
export const LISTING_MS = 1000;
/** Listing up to this many files is cheap enough for every trigger. */
const BACKLOG = 100;

/** The files that wait in one folder: spilled tasks in their order, then others, oldest first. */
export class Inbox {
  spilled = new Set<string>();
  /** The latest that this process has listed or written. */
  lastSpilled: string | undefined;
  /** The entries that are passed over. */
  problems: Problem[] = [];
  private dropped = new Map<string, number>();
  /** Listed files that could not be taken when they were last tried. */
  private readonly deferred = new Set<string>();
  private lastListed = '';
  /** A spill of this process that no listing has shown yet. */
  private unlisted: string | undefined;
  private listedAt = -Infinity;
  /** How often the listing has been expired, and what that count was when the last one began. */
  private expiries = 0;
  private expiriesListed = 0;
  private listing: Promise<void> | null = null;

  constructor(readonly dir: string) {}

  get size(): number {
    return this.spilled.size + this.dropped.size;
  }

  get hasSpills(): boolean {
    return this.spilled.size > 0 || this.unlisted !== undefined;
  }

  /** Whether many listed files still wait. If the last is gone, another process has taken them. */
  get hasBacklog(): boolean {
    return this.size - this.deferred.size > BACKLOG && existsSync(join(this.dir, this.lastListed));
  }

  *names(): Iterable<string> {
    yield* this.spilled;
    yield* this.dropped.keys();
  }

  /** It gets its turn from a listing, which also shows what other processes spilled before it. */
  noteSpill(name: string): void {
    this.unlisted = name;
    this.lastSpilled = name;
    this.expire();
  }

  defer(name: string): void {
    this.deferred.add(name);
  }

  delete(name: string): void {
    this.spilled.delete(name);
    this.dropped.delete(name);
    this.deferred.delete(name);
  }

  /** Notes that the folder may have files which the listing lacks. */
  expire(): void {
    this.expiries++;
  }

  /**
   * Lists the folder if the listing is expired or older than `maxAge`, but not during a backlog.
   * New files would only go behind it, and so one listing serves for all the files that it found.
   */
  async refresh(maxAge = LISTING_MS): Promise<void> {
    // Callers go on in the order in which they came, or one task could overtake another.
    const isCurrent = this.expiries === this.expiriesListed && this.age < maxAge;
    if (!isCurrent && !this.hasBacklog) await this.list();
    else await this.listing;
  }

  /** Milliseconds since the last listing. */
  get age(): number {
    return performance.now() - this.listedAt;
  }

  /** Resolves with a listing that began after the call. */
  list(): Promise<void> {
    const listing = this.listInTurn();
    this.listing = listing.catch(() => {});
    return listing;
  }

  private readonly listInTurn = serial(async () => {
    const { unlisted, expiries } = this;
    makePrivateFolder(this.dir);
    const { spilled, dropped, problems } = await listFolder(this.dir, this.dropped);
    this.spilled = new Set(spilled);
    this.dropped = dropped;
    this.problems = problems;
    for (const name of this.deferred) if (!dropped.has(name)) this.deferred.delete(name);
    this.lastListed = [...dropped.keys()].at(-1) ?? spilled.at(-1) ?? '';
    if (this.unlisted === unlisted) this.unlisted = undefined;
    this.lastSpilled = this.unlisted ?? spilled.at(-1);
    this.expiriesListed = expiries;
    this.listedAt = performance.now();
  });
}
