import type { Engine } from '../engine/engine.js';
import type { Addition } from '../store/contract.js';

const FIRST_MS = 10;
/** After this long, tasks whose transaction is still open wait for a trigger. */
const GIVE_UP_MS = 10 * 60_000;

/** Stands for all tasks with ids of the app's own. No claim takes it off the list. */
const NAMED = Symbol('named');

/**
 * Starts the tasks that were added in the app's own transactions. Nothing tells when those commit,
 * so it looks for tasks until it has seen them, and less often as time goes by.
 */
export class CommitWatch {
  /** By a task's id, when it was added, on the clock of `performance.now()`. */
  private readonly unseen = new Map<string | typeof NAMED, number>();
  private timer: NodeJS.Timeout | undefined;
  private wait = 0;
  private latest = 0;

  constructor(private readonly engine: Engine) {
    engine.tasks.onClaim((id) => this.unseen.delete(id));
  }

  /** Takes the tasks of one call, which are committed together. */
  add(additions: readonly Addition[]): void {
    // A claim of an id that the app chose may be of another task, and says nothing of this commit.
    const id = additions.find(({ idIsNew }) => idIsNew)?.task.id ?? NAMED;
    this.latest = performance.now();
    const isLookingOften = this.timer !== undefined && this.wait <= FIRST_MS;
    // The oldest must stay first.
    this.unseen.delete(id);
    this.unseen.set(id, this.latest);
    if (!isLookingOften) this.lookIn(FIRST_MS);
  }

  private lookIn(ms: number): void {
    clearTimeout(this.timer);
    this.wait = ms;
    this.timer = this.engine.detached(() => setTimeout(this.look, ms).unref());
  }

  private readonly look = (): void => {
    const { engine, unseen } = this;
    const now = performance.now();
    this.timer = undefined;
    for (const [id, addedAt] of unseen) {
      if (now - addedAt < GIVE_UP_MS) break;
      unseen.delete(id);
    }
    if (unseen.size === 0 || engine.dispatcher.isClosing) return;
    // The task may be one for later, whose time then has to be found.
    engine.tasks.expect(engine.now());
    engine.startTasks();
    this.lookIn(Math.max(FIRST_MS, (now - this.latest) / 4));
  };
}
