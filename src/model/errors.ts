import type { RetryAdvice } from './thrown.js';

/** A symbol, since the class may come from another copy of this package. `thrown.ts` reads it. */
const ADVICE = Symbol.for('visitcron.retry');

export function withAdvice<E extends Error>(error: E, advice: RetryAdvice | undefined): E {
  return Object.defineProperty(error, ADVICE, { value: advice });
}

/** Thrown by a handler, it fails the run with no further retry. */
export class PermanentError extends Error {
  override name = 'PermanentError';

  constructor(message?: string, options?: ErrorOptions) {
    super(message, options);
    withAdvice(this, { isPermanent: true });
  }
}

/** Thrown by a handler, it has the run tried again after this wait, without using a retry. */
export class RetryLater extends Error {
  override name = 'RetryLater';

  /** `wait` is milliseconds, or a duration such as `'5m'`. */
  constructor(
    wait: number | string,
    message = 'It is to be tried again later',
    options?: ErrorOptions,
  ) {
    super(message, options);
    withAdvice(this, { wait });
  }
}
