import type { RunContext } from '../model/action.js';
import type { Execution } from './execution.js';

/** What a handler is given. */
export class Given implements RunContext {
  /** Shared, since a getter of each run's own would give each run a shape of its own. */
  static readonly #signal: PropertyDescriptor = {
    enumerable: true,
    get(this: Given) {
      return this.#execution.signal;
    },
  };

  readonly #execution: Execution;
  readonly id: string;
  readonly jobId: string | null;
  readonly scheduledAt: Date;
  readonly previousAt: Date | null;
  readonly attempt: number;
  readonly args: unknown;
  readonly log: RunContext['log'];
  declare readonly signal: AbortSignal;

  constructor(
    execution: Execution,
    readonly context: unknown,
  ) {
    const { facts } = execution;
    this.#execution = execution;
    this.id = facts.id;
    this.jobId = facts.jobId;
    this.scheduledAt = new Date(facts.scheduledAt);
    this.previousAt = facts.previousAt === undefined ? null : new Date(facts.previousAt);
    this.attempt = facts.attempt;
    this.args = facts.args;
    this.log = (...parts) => execution.log(parts);
    // An own property, so that `{ ...run }` keeps it.
    Object.defineProperty(this, 'signal', Given.#signal);
  }
}
