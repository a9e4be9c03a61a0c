import { mkdirSync, realpathSync, rmdirSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { unless } from './folder.js';
import { loadLockfile } from './lockfile.js';

/** The least that proper-lockfile allows. */
const STALE_MS = 2000;
const PATIENCE_MS = 100;

/** proper-lockfile copies this object for each lock, so it is kept small. */
const fs = { mkdirSync, realpathSync, rmdirSync, statSync, utimesSync };

/**
 * The folder's lock, kept for one turn of the event loop. It makes processes take turns, so that
 * claims seldom race. It cannot be trusted: two processes hold it after both reclaim a stale one.
 * The journal settles races anyway, so a process that cannot get it soon goes on without.
 */
export class Lock {
  /** This process has its turn. */
  held = false;
  private readonly path: string;
  private release: (() => void) | undefined;
  private waiting: Promise<void> | null = null;
  /** The time stamp of a lock for which we have already waited in vain. */
  private stuck = 0;

  constructor(dir: string) {
    this.path = join(dir, 'lock');
  }

  take(): Promise<void> | undefined {
    if (this.held || (this.waiting === null && this.attempt())) return undefined;
    this.waiting ??= this.wait().finally(() => {
      this.waiting = null;
    });
    return this.waiting;
  }

  drop(): void {
    const { release } = this;
    this.held = false;
    this.release = undefined;
    try {
      release?.();
    } catch {
      // It was taken from us, or will go stale.
    }
  }

  private attempt(): boolean {
    this.release = unless(['ELOCKED', 'ENOENT'], () =>
      loadLockfile().lockSync(this.path, {
        lockfilePath: this.path,
        realpath: false,
        stale: STALE_MS,
        fs,
        onCompromised() {},
      }),
    );
    if (this.release) this.beginTurn();
    return this.held;
  }

  private beginTurn(): void {
    this.held = true;
    setImmediate(() => this.drop());
  }

  private async wait(): Promise<void> {
    const stamp = () => statSync(this.path, { throwIfNoEntry: false })?.mtimeMs ?? -1;
    const deadline = stamp() === this.stuck ? 0 : performance.now() + PATIENCE_MS;
    while (performance.now() < deadline) {
      await setTimeout(1 + Math.random() * 4);
      if (this.attempt()) return;
    }
    this.stuck = stamp();
    // A lock dated in the future would never go stale.
    if (this.stuck > Date.now() + STALE_MS) unless(['ENOENT'], () => rmdirSync(this.path));
    this.beginTurn();
  }
}
