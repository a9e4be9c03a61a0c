import type { Trigger } from './model/run.js';

/** The part of `ServerResponse` that tells when it is over. */
export interface OutgoingResponse {
  readonly destroyed?: boolean;
  readonly writableFinished?: boolean;
  once(event: 'finish' | 'close', listener: () => void): unknown;
}

/** Calls `end`, perhaps more than once, when the response has finished or was aborted. */
export function onResponseEnd(response: OutgoingResponse, end: () => void): void {
  response.once('finish', end);
  response.once('close', end);
  if (response.destroyed || response.writableFinished) end();
}

/** Decides, for each request, whether the engine has to look. Adapters are built on it. */
export class Gate {
  /** Work is under way, which a platform that freezes after the response has to be told of. */
  busy = false;
  /** @internal Even with nothing due, a request is admitted this often, to see others' changes. */
  lookEveryMs = 1000;
  private visited = false;
  private opensAt = -Infinity;
  private lookedAt = -Infinity;
  private dueAt = -Infinity;
  private lookAt = -Infinity;
  private readonly awaited = new WeakMap<OutgoingResponse, Trigger>();
  private reopening: NodeJS.Timeout | undefined;

  constructor(
    private readonly clock: (() => number) | undefined,
    /** Makes the engine look. Resolves when its work is done, and never rejects. */
    readonly trigger: (by: Trigger, budget?: number) => Promise<void>,
    /** @internal Gives the proof for a request of `keepAwake`, or null. It never rejects. */
    readonly answerPing: (challenge: string) => Promise<string | null>,
  ) {}

  /** One clock read. If it gives true, call `trigger` once the response has ended. */
  admits(): boolean {
    this.visited = true;
    const now = this.clock === undefined ? Date.now() : Number(this.clock());
    if (now < this.opensAt && now >= this.lookedAt) return false;
    // While work is due the gate stays open, as this response may be a stream that never ends.
    this.noteLook(now);
    return true;
  }

  /** Triggers once the response has finished or was aborted. Of several calls, the last counts. */
  after(response: OutgoingResponse, by: Trigger): void {
    const { awaited } = this;
    const isNew = !awaited.has(response);
    awaited.set(response, by);
    if (!isNew) return;
    const end = () => {
      const last = awaited.get(response);
      if (last && awaited.delete(response)) void this.trigger(last);
    };
    onResponseEnd(response, end);
  }

  /** @internal Whether a request has come since the last call. */
  wasVisited(): boolean {
    const { visited } = this;
    this.visited = false;
    return visited;
  }

  /** @internal Each look at a store on a server is a query, so there are fewer of them. */
  lookLessOften(): void {
    this.lookEveryMs = 2000;
  }

  /** @internal Admits every request from `dueAt` on. */
  setDueAt(dueAt: number): void {
    this.dueAt = dueAt;
    this.opensAt = Math.min(dueAt, this.lookAt);
  }

  /** @internal */
  setBusy(busy: boolean): void {
    this.busy = busy;
  }

  /** @internal Puts the next regular look off. */
  noteLook(now: number): void {
    this.lookedAt = now;
    this.lookAt = now + this.lookEveryMs;
    this.setDueAt(this.dueAt);
    if (this.clock === undefined) return;
    // A clock of the user's own may stand still, and other processes' changes must still be seen.
    clearTimeout(this.reopening);
    this.reopening = setTimeout(() => {
      this.lookAt = -Infinity;
      this.opensAt = -Infinity;
    }, this.lookEveryMs).unref();
  }
}
