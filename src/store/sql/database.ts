import type { Kysely, RawBuilder } from 'kysely';
import { backOff, MAX_TRIES } from '../backoff.js';
import { createBuilder } from './builder.js';
import type { Dialect, Session } from './dialect.js';
import type { Queries, Row, Statement, Transaction } from './queries.js';
import type { Tables } from './tables.js';

const textOf = (statement: Statement) =>
  typeof statement === 'string' ? statement : statement.compile().sql;

/** Runs statements on the app's pool. It never holds one connection while it asks for another. */
export class Database implements Queries {
  readonly sql: Kysely<Tables>;
  readonly now: RawBuilder<number>;

  constructor(
    readonly dialect: Dialect,
    readonly prefix: string,
    private readonly timeout: number,
  ) {
    this.now = dialect.now;
    this.sql = createBuilder(dialect, prefix);
  }

  query<R = Row>(statement: Statement<R>): Promise<R[]> {
    const text = textOf(statement);
    return this.attempt(
      async (session) => (await this.withTimeout(session.send([text]))) as R[],
      () => [],
    );
  }

  transaction<T>(work: (transaction: Transaction) => Promise<T>): Promise<T> {
    let undo: string[] = [];
    return this.attempt(
      async (session) => {
        const { begin, commit, rollback } = await this.withTimeout(session.transactionStatements());
        undo = rollback;
        const unsent = [...begin];
        const send = (...last: string[]) =>
          this.withTimeout(session.send([...unsent.splice(0), ...last]));
        const result = await work({
          sql: this.sql,
          read: async <R>(query: Statement<R>) => (await send(textOf(query))) as R[],
          write: (statement) => unsent.push(textOf(statement)),
        });
        await send(...commit);
        return result;
      },
      () => undo,
    );
  }

  private async attempt<T>(
    work: (session: Session) => Promise<T>,
    undo: () => string[],
  ): Promise<T> {
    for (let tries = 1; ; tries++) {
      const session = await this.borrow();
      try {
        const result = await work(session);
        session.release();
        return result;
      } catch (error) {
        if (!this.dialect.isConflict(error)) {
          session.destroy();
          throw error;
        }
        await this.withTimeout(session.send(undo())).then(session.release, session.destroy);
        if (tries === MAX_TRIES)
          throw new Error(
            `${this.dialect.name} refused a write to ${this.prefix}* as a conflict ${MAX_TRIES} times in a row (${(error as Error).message}). Check what else writes to these tables`,
            { cause: error },
          );
        await backOff(tries);
      }
    }
  }

  private async borrow(): Promise<Session> {
    const coming = this.dialect.borrow(this.timeout);
    try {
      return await this.withTimeout(coming);
    } catch (error) {
      coming.then((late) => late.release()).catch(() => {});
      throw error;
    }
  }

  private withTimeout<T>(answer: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const giveUp = () =>
        reject(
          new Error(
            `${this.dialect.name} gave no answer within ${this.timeout} ms. Check that the server is reachable and that the pool has a free connection.`,
          ),
        );
      // If this process was blocked, the answer may be waiting in the socket: let it be read first.
      const timer = setTimeout(() => setImmediate(giveUp), this.timeout);
      answer.then(resolve, reject).finally(() => clearTimeout(timer));
    });
  }
}
