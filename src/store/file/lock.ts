import { mkdirSync, rmdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { heldCodes } from '../../model/held-files.js';
import { NO_ROOM, statIfThere, succeeds, unless } from './folder.js';

/** A lock this old has lost its holder. One dated this far ahead was made before a clock change. */
const STALE_MS = 2000;
const MAX_WAIT_MS = 100;
/** A process whose turns follow each other at once keeps the folder for up to this long. */
const REUSE_MS = 50;

/**
 * A folder named `lock`, made for one turn of the event loop. It makes processes take turns, so
 * that claims seldom race. It is only advisory: two processes hold it after both reclaim a stale
 * one. The journal settles races anyway, so a process that cannot get it soon goes on without.
 */
export class Lock {
  /** This process has its turn, with the folder or without. */
  held = false;
  private readonly path: string;
  private madeFolder = false;
  /** On the clock of `performance.now()`. */
  private madeAt = 0;
  private waiting: Promise<void> | null = null;
  /** The time stamp of a lock for which we have already waited in vain. */
  private stuckStamp = 0;

  constructor(dir: string) {
    this.path = join(dir, 'lock');
  }

  /** Gives a promise only if it has to wait. */
  take(): Promise<void> | undefined {
    if (this.held || (this.waiting === null && this.attempt())) return undefined;
    this.waiting ??= this.wait().finally(() => {
      this.waiting = null;
    });
    return this.waiting;
  }

  drop(): void {
    if (this.madeFolder) this.removeFolder();
    this.held = false;
    this.madeFolder = false;
  }

  private attempt(): boolean {
    const made = this.madeFolder || unless(NO_ROOM, () => this.makeFolder());
    // A disk with no room for a folder may still have room for a line.
    if (made === undefined) this.beginTurn();
    this.madeFolder = made === true;
    if (!this.madeFolder && Math.abs(Date.now() - (this.stamp() ?? Date.now())) > STALE_MS) {
      this.removeFolder();
      this.madeFolder = this.makeFolder();
    }
    if (this.madeFolder) this.beginTurn();
    return this.held;
  }

  private async wait(): Promise<void> {
    const deadline = this.stamp() === this.stuckStamp ? 0 : performance.now() + MAX_WAIT_MS;
    while (performance.now() < deadline) {
      await setTimeout(1 + Math.random() * 4);
      if (this.attempt()) return;
    }
    this.stuckStamp = this.stamp() ?? 0;
    this.beginTurn();
  }

  private beginTurn(): void {
    this.held = true;
    setImmediate(() => this.endTurn());
  }

  /** A backlog takes its next turn at once, and removing a folder costs as much as twenty runs. */
  private endTurn(): void {
    this.held = false;
    if (performance.now() - this.madeAt > REUSE_MS) this.drop();
    else setImmediate(() => this.held || this.drop());
  }

  private stamp(): number | undefined {
    return statIfThere(this.path)?.mtimeMs;
  }

  private makeFolder(): boolean {
    const made = succeeds(['EEXIST', 'ENOENT', ...heldCodes()], () => mkdirSync(this.path));
    if (made) this.madeAt = performance.now();
    return made;
  }

  private removeFolder(): void {
    try {
      rmdirSync(this.path);
    } catch {
      // Another process has removed it, or all will go on without it.
    }
  }
}
