import type { DefaultQueryCompiler, Expression, InsertQueryBuilder, RawBuilder } from 'kysely';
import type { Tables } from './tables.js';

export type Row = Record<string, string | number | null>;

/** A host that freezes inside a transaction loses its locks after this long. */
export const FROZEN_SECONDS = 5;

/** A connection borrowed from the app's pool. */
export interface Session {
  /**
   * Runs the statements in order, and gives the rows of the last. A `bare` statement is right under
   * any settings of the session, which saves sending ours with it.
   */
  send(statements: readonly string[], how?: 'bare'): Promise<Row[]>;
  /** The statements that start and end a transaction at the level `read committed`. */
  transactionStatements(): Promise<{ begin: string[]; commit: string[]; rollback: string[] }>;
  release(): void;
  /** Closes it, so that the pool never lends a connection in an unknown state. */
  destroy(): void;
}

/** A statement, or one that is left out if the query `unless` gives a row. */
export type MigrationStep = string | { statement: string; unless: string };

export type Insert = InsertQueryBuilder<Tables, keyof Tables, unknown>;

/** How one kind of database is spoken to. */
export interface Dialect {
  name: string;
  Compiler: new () => DefaultQueryCompiler;
  borrow(timeout: number): Promise<Session>;
  /** The transaction lost a race, and was or will be rolled back. */
  isConflict(error: unknown): boolean;
  /** Epoch milliseconds on the server's clock. */
  now: RawBuilder<number>;
  /** Makes an insert set these columns instead, if there is a row with its primary key. */
  onClash(
    insert: Insert,
    key: readonly string[],
    columns: Record<string, Expression<unknown>>,
  ): Insert;
  /** For `onClash`: the value that the insert has for this column. */
  offered(column: string): Expression<unknown>;
  /** Gives a row if the table exists. */
  findTable(name: string): string;
  /** Statements between which only one host at a time migrates. */
  migrationLock(prefix: string): { take: string; free: string[] };
  /** The statements that lead to each version of the tables. */
  migrations(prefix: string): MigrationStep[][];
}
