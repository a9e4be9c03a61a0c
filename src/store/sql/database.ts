import { type Compilable, type InsertObject, type Kysely, sql as raw } from 'kysely';
import { createBuilder } from './builder.js';
import type { Dialect, Insert, Row } from './dialect.js';
import type { Sessions } from './sessions.js';
import { perStatement, statementsWithin, TooLargeError } from './statement-size.js';
import type { Tables } from './tables.js';

/** A query from the builder `sql`, or its text. */
type Statement<R = unknown> = Compilable<R> | string;

export interface Transaction {
  readonly sql: Kysely<Tables>;
  readonly dialect: Dialect;
  read<R = Row>(query: Statement<R>): Promise<R[]>;
  /** Sent with the next read or the commit, which saves a round trip on PostgreSQL. */
  write(statement: Statement): void;
  /** Writes as many statements as the items need. */
  writeAll<T>(
    items: readonly T[],
    build: (some: readonly T[]) => Statement,
    charactersOf?: (item: T) => number,
  ): void;
  /** Sends what has been written so far. */
  flush(): Promise<unknown>;
}

const textOf = (statement: Statement) =>
  typeof statement === 'string' ? statement : statement.compile().sql;

/** Runs statements on the store's tables. */
export class Database {
  readonly sql: Kysely<Tables>;

  constructor(
    readonly dialect: Dialect,
    private readonly sessions: Sessions,
  ) {
    this.sql = createBuilder(dialect);
  }

  /** Builds an insert. Where a key is taken, it sets those of `columns` that it has a value for. */
  upsert<T extends keyof Tables>(
    table: T,
    rows: readonly InsertObject<Tables, T>[],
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
  async query<R = Row>(statement: Statement<R>, how?: 'bare' | 'urgent'): Promise<R[]> {
    return this.sessions.query<R>(this.checked(statement), how);
  }

  /**
   * `work` is called again if the transaction lost a race, so it must only read and write.
   * `afterwards` follows each commit or rollback.
   */
  transaction<T>(
    work: (transaction: Transaction) => Promise<T>,
    afterwards: readonly string[] = [],
  ): Promise<T> {
    const { sessions, sql, dialect } = this;
    return sessions.use(async (session, undo) => {
      const { begin, commit, rollback } = await sessions.withTimeout(
        session.transactionStatements(),
      );
      undo.push(...rollback, ...afterwards);
      const unsent = [...begin];
      const send = (...last: string[]) =>
        sessions.withTimeout(session.send([...unsent.splice(0), ...last]));
      const result = await work({
        sql,
        dialect,
        read: async <R>(query: Statement<R>) => (await send(this.checked(query))) as R[],
        write: (statement) => void unsent.push(this.checked(statement)),
        writeAll(items, build, charactersOf) {
          for (const portion of perStatement(items, charactersOf))
            unsent.push(
              ...statementsWithin(dialect.maxStatement, portion, (some) => textOf(build(some))),
            );
        },
        flush: () => send(),
      });
      await send(...commit, ...afterwards);
      return result;
    });
  }

  private checked(statement: Statement): string {
    const text = textOf(statement);
    const { maxStatement } = this.dialect;
    if (text.length > maxStatement) throw new TooLargeError(text.length, maxStatement);
    return text;
  }
}
