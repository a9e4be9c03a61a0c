import { backOff, MAX_TRIES } from '../backoff.js';
import type { Driver, Row, Session } from './dialect.js';
import { TooLargeError } from './statement-size.js';

/** An urgent statement waits this long for the pool. */
const POOL_WAIT_MS = 1000;

/** Borrows from the app's pool. It never holds one connection while it asks for another. */
export class Sessions {
  constructor(
    private readonly driver: Driver,
    private readonly prefix: string,
    private readonly timeout: number,
  ) {}

  /** One statement, which commits by itself. An `urgent` one is sent even if the pool is full. */
  query<R = Row>(text: string, how?: 'bare' | 'urgent'): Promise<R[]> {
    const isUrgent = how === 'urgent';
    const send = (session: Session) =>
      this.withTimeout(session.send([text], isUrgent ? undefined : how)) as Promise<R[]>;
    return this.use(send, isUrgent);
  }

  /** Calls `work` again if it loses a race. It adds to `undo` what must be sent before that. */
  async use<T>(
    work: (session: Session, undo: string[]) => Promise<T>,
    isUrgent = false,
  ): Promise<T> {
    for (let tries = 1; ; tries++) {
      const session = await this.borrow(isUrgent);
      const undo: string[] = [];
      try {
        const result = await work(session, undo);
        session.release();
        return result;
      } catch (error) {
        const isConflict = this.driver.isConflict(error);
        if (isConflict || error instanceof TooLargeError)
          await this.withTimeout(session.send(undo)).then(session.release, session.destroy);
        else session.destroy();
        if (!isConflict) throw error;
        if (tries === MAX_TRIES)
          throw new Error(
            `${this.driver.name} refused a write to ${this.prefix}* as a conflict ${MAX_TRIES} times in a row (${(error as Error).message}). Check what else writes to these tables`,
            { cause: error },
          );
        await backOff(tries);
      }
    }
  }

  withTimeout<T>(answer: Promise<T>, timeout = this.timeout): Promise<T> {
    return new Promise((resolve, reject) => {
      const giveUp = () => {
        const message = `${this.driver.name} gave no answer within ${timeout} ms. Check that the server is reachable and that the pool has a free connection.`;
        reject(new Error(message));
      };
      // If this process was blocked, the answer may be waiting in the socket: let it be read first.
      const timer = setTimeout(() => setImmediate(giveUp), timeout);
      answer.then(resolve, reject).finally(() => clearTimeout(timer));
    });
  }

  private async borrow(isUrgent: boolean): Promise<Session> {
    const pooled = this.driver.borrow(this.timeout);
    const coming = isUrgent ? this.orSpare(pooled) : pooled;
    try {
      return await this.withTimeout(coming);
    } catch (error) {
      releaseUnused(coming);
      throw error;
    }
  }

  /** If the pool is slow or refuses, this gives whichever comes first of its and a spare. */
  private async orSpare(pooled: Promise<Session>): Promise<Session> {
    const prompt = await this.withTimeout(pooled, POOL_WAIT_MS).catch(() => null);
    if (prompt) return prompt;
    const both = [pooled, this.driver.openSpare(this.timeout)];
    // If both fail, the pool's error is the one that the app knows.
    const first = await Promise.any(both).catch(() => pooled);
    for (const coming of both) releaseUnused(coming, first);
    return first;
  }
}

function releaseUnused(coming: Promise<Session>, used?: Session): void {
  coming.then((late) => late === used || late.release()).catch(() => {});
}
