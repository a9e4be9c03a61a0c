import { type Compilable, type InsertObject, type Kysely, sql as raw } from 'kysely';
import { backOff, MAX_TRIES } from '../backoff.js';
import { createBuilder } from './builder.js';
import type { Dialect, Insert, Row, Session } from './dialect.js';
import type { Tables } from './tables.js';

/** A query from the builder `sql`, or its text. */
type Statement<R = unknown> = Compilable<R> | string;

export interface Transaction {
  readonly sql: Kysely<Tables>;
  read<R = Row>(query: Statement<R>): Promise<R[]>;
  /** Sent with the next read or the commit, which saves a round trip on PostgreSQL. */
  write(statement: Statement): void;
}

const textOf = (statement: Statement) =>
  typeof statement === 'string' ? statement : statement.compile().sql;

/** Runs statements on the app's pool. It never holds one connection while it asks for another. */
export class Database {
  readonly sql: Kysely<Tables>;

  constructor(
    readonly dialect: Dialect,
    /** Starts each table's name. */
    readonly prefix: string,
    private readonly timeout: number,
  ) {
    this.sql = createBuilder(dialect, prefix);
  }

  /** Builds an insert. Where a key is taken, it sets those of `columns` that it has a value for. */
  upsert<T extends keyof Tables>(
    table: T,
    rows: InsertObject<Tables, T>[],
    ...columns: (keyof Tables[T] & string)[]
  ): Statement {
    const merged = (column: string) =>
      raw`coalesce(${this.dialect.offered(column)}, ${raw.ref(`${table}.${column}`)})`;
    const changes = Object.fromEntries(columns.map((column) => [column, merged(column)]));
    return this.dialect.onClash(
      this.sql.insertInto(table).values(rows) as unknown as Insert,
      table === 'saves' ? ['run', 'name'] : ['id'],
      changes,
    );
  }

  /** One statement, which commits by itself. */
  query<R = Row>(statement: Statement<R>, how?: 'bare'): Promise<R[]> {
    const text = textOf(statement);
    return this.attempt((session) => this.withTimeout(session.send([text], how)) as Promise<R[]>);
  }

  /** `work` is called again if the transaction lost a race, so it must only read and write. */
  transaction<T>(work: (transaction: Transaction) => Promise<T>): Promise<T> {
    return this.attempt(async (session, undo) => {
      const { begin, commit, rollback } = await this.withTimeout(session.transactionStatements());
      undo.push(...rollback);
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
    });
  }

  /** `work` adds to `undo` what must be sent if it loses a race. */
  private async attempt<T>(work: (session: Session, undo: string[]) => Promise<T>): Promise<T> {
    for (let tries = 1; ; tries++) {
      const session = await this.borrow();
      const undo: string[] = [];
      try {
        const result = await work(session, undo);
        session.release();
        return result;
      } catch (error) {
        if (!this.dialect.isConflict(error)) {
          session.destroy();
          throw error;
        }
        await this.withTimeout(session.send(undo)).then(session.release, session.destroy);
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
      const giveUp = () => {
        const message = `${this.dialect.name} gave no answer within ${this.timeout} ms. Check that the server is reachable and that the pool has a free connection.`;
        reject(new Error(message));
      };
      // If this process was blocked, the answer may be waiting in the socket: let it be read first.
      const timer = setTimeout(() => setImmediate(giveUp), this.timeout);
      answer.then(resolve, reject).finally(() => clearTimeout(timer));
    });
  }
}
