import type { RunContext } from '../model/action.js';
import { progressOf } from '../model/step.js';
import type { Attempt } from './attempt.js';

const dateOf = (time: number | undefined) => (time === undefined ? null : new Date(time));

/** The argument of a handler. Its members are its own, so that `{ ...run }` keeps them all. */
export class HandlerContext implements RunContext {
  /** Shared, since a getter of each run's own would give each run a shape of its own. */
  static readonly #signal: PropertyDescriptor = {
    enumerable: true,
    get(this: HandlerContext) {
      return this.#attempt.signal;
    },
  };

  readonly #attempt: Attempt;
  readonly id: string;
  readonly jobId: string | null;
  readonly scheduledAt: Date;
  readonly previousAt: Date | null;
  readonly previousSuccessAt: Date | null;
  readonly attempt: number;
  readonly args: unknown;
  readonly log: RunContext['log'];
  readonly step: RunContext['step'];
  readonly sleep: RunContext['sleep'];
  readonly progress: RunContext['progress'];
  declare readonly signal: AbortSignal;

  constructor(
    attempt: Attempt,
    readonly context: unknown,
    readonly enqueue: RunContext['enqueue'],
  ) {
    const { claim } = attempt;
    this.#attempt = attempt;
    this.id = claim.id;
    this.jobId = claim.jobId;
    this.scheduledAt = new Date(claim.scheduledAt);
    this.previousAt = dateOf(claim.previousAt);
    this.previousSuccessAt = dateOf(claim.previousSuccessAt);
    this.attempt = claim.attempt;
    this.args = claim.args;
    this.log = (...parts) => attempt.log(parts);
    this.step = (name, work) => attempt.steps.step(name, work) as Promise<never>;
    this.sleep = (name, until) => attempt.steps.sleep(name, until) as Promise<void>;
    this.progress = (done, total) => {
      attempt.progress = progressOf(done, total);
    };
    Object.defineProperty(this, 'signal', HandlerContext.#signal);
  }
}
