import { backOff, MAX_TRIES } from '../backoff.js';
import type { Driver, Row, Session } from './dialect.js';
import { TooLargeError } from './statement-size.js';

/** Borrows from the app's pool. It never holds one connection while it asks for another. */
export class Sessions {
  constructor(
    private readonly driver: Driver,
    private readonly prefix: string,
    private readonly timeout: number,
  ) {}

  /** One statement, which commits by itself. */
  query<R = Row>(text: string, how?: 'bare'): Promise<R[]> {
    return this.use((session) => this.withTimeout(session.send([text], how)) as Promise<R[]>);
  }

  /** Calls `work` again if it loses a race. It adds to `undo` what must be sent before that. */
  async use<T>(work: (session: Session, undo: string[]) => Promise<T>): Promise<T> {
    for (let tries = 1; ; tries++) {
      const session = await this.borrow();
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

  withTimeout<T>(answer: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const giveUp = () => {
        const message = `${this.driver.name} gave no answer within ${this.timeout} ms. Check that the server is reachable and that the pool has a free connection.`;
        reject(new Error(message));
      };
      // If this process was blocked, the answer may be waiting in the socket: let it be read first.
      const timer = setTimeout(() => setImmediate(giveUp), this.timeout);
      answer.then(resolve, reject).finally(() => clearTimeout(timer));
    });
  }

  private async borrow(): Promise<Session> {
    const coming = this.driver.borrow(this.timeout);
    try {
      return await this.withTimeout(coming);
    } catch (error) {
      coming.then((late) => late.release()).catch(() => {});
      throw error;
    }
  }
}
