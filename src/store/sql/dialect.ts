import type { DefaultQueryCompiler, Expression, InsertQueryBuilder, RawBuilder } from 'kysely';
import type { Tables } from './tables.js';

export type Row = Record<string, string | number | null>;

export type Read = <R = Row>(query: string) => Promise<R[]>;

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

/** How one kind of database is reached. */
export interface Driver {
  name: string;
  borrow(timeout: number): Promise<Session>;
  /**
   * Opens a connection beside the pool and with its settings, which `release` closes. Rejects if
   * the app has ended the pool.
   */
  openSpare(timeout: number): Promise<Session>;
  /** The transaction lost a race, and was or will be rolled back. */
  isConflict(error: unknown): boolean;
}

/** The app's connection, inside the app's transaction. Nothing here takes a lock that others wait for. */
export interface AppTransaction {
  /** The driver's own object, which is the same for every wrapper of one connection. */
  connection: object;
  /** The rows with these ids that the transaction sees. Those of `tasks` have `stage`, `attempt` and `extras`. */
  find<R>(table: 'tasks' | 'inbox' | 'receipts', ids: readonly string[]): Promise<R[]>;
  /** Counts waiting and running tasks. Below `least` or above `most`, it may give that bound. */
  countTasks(least: number, most: number): Promise<number>;
  /** If it rejects, none of the statements can be committed. */
  write(statements: readonly string[]): Promise<void>;
}

export interface Migrating {
  dialect: Dialect;
  read: Read;
  write(statement: string): void;
}

/** A statement, one that is left out if the query `unless` gives a row, or code. */
export type MigrationStep =
  string | { statement: string; unless: string } | ((transaction: Migrating) => Promise<void>);

export type Insert = InsertQueryBuilder<Tables, keyof Tables, unknown>;

/** Where the tables are. */
export interface Names {
  schema: string;
  prefix: string;
  /** The quoted schema and the prefix, as they start a name in SQL. */
  qualified: string;
}

/** The SQL for one store on one server. */
export interface Dialect extends Names {
  name: string;
  Compiler: new () => DefaultQueryCompiler;
  /** A value as SQL. That is ASCII, and means the same under any settings of a session. */
  literal(value: unknown): string;
  /** The length of the longest statement that the server takes. */
  maxStatement: number;
  /** Epoch milliseconds on the server's clock. */
  now: RawBuilder<number>;
  /** An insert of rows that have the same columns, in their order. Quicker than the builder. */
  insert(table: keyof Tables, rows: readonly object[]): string;
  /** Makes an insert set these columns instead, if there is a row with its primary key. */
  onClash(
    insert: Insert,
    key: readonly string[],
    columns: Record<string, Expression<unknown>>,
  ): Insert;
  /** For `onClash`: the value that the insert has for this column. */
  offered(column: string): Expression<unknown>;
  /** Gives `kind` and `at`: for ready tasks and for delayed ones, the earliest `run_at` of each kind. */
  nextTasks: string;
  /** A delete that never waits for a row that it does not name. */
  deleteFromInbox(seqs: readonly number[]): string;
  /** Throws a TypeError if the value is not a connection of this driver. */
  join(transaction: unknown): AppTransaction;
  /** Rejects if new tables would be a second store, which may have been made since `dialect`. */
  hasTables(read: Read): Promise<boolean>;
  /** Statements between which only one host at a time migrates. */
  migrationLock: { take: string; free: string[] };
  /** The steps that lead to each version of the tables. */
  migrations: MigrationStep[][];
  /** Gives the statements that close the tables to those who should not reach them. */
  revocations?(read: Read): Promise<string[]>;
  /** Rejects if this user lacks a right whose absence would show only later. */
  checkRights?(read: Read): Promise<void>;
}
