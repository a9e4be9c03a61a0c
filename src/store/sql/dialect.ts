import type {
  DefaultQueryCompiler,
  Expression,
  InsertQueryBuilder,
  InsertResult,
  RawBuilder,
} from 'kysely';
import type { JobUpdate, TaskEnd, TaskRecord, TaskWant } from '../contract.js';
import type { Queries, Row } from './queries.js';
import type { Tables } from './tables.js';

/** A host that freezes inside a transaction loses its locks after this long. */
export const FROZEN_SECONDS = 5;

/** A connection borrowed from the app's pool. */
export interface Session {
  /** Runs the statements in order, and gives the rows of the last. */
  send(statements: readonly string[]): Promise<Row[]>;
  /** The statements that start and end a transaction at the level `read committed`. */
  transactionStatements(): Promise<{ begin: string[]; commit: string[]; rollback: string[] }>;
  release(): void;
  /** Closes it, so that the pool never lends a connection in an unknown state. */
  destroy(): void;
}

/** A statement, or one that is left out if the query `unless` gives a row. */
export type MigrationStep = string | { statement: string; unless: string };

export type Insert<T extends keyof Tables> = InsertQueryBuilder<Tables, T, InsertResult>;

/**
 * One member's `handOver`. A claim is the hot path, so each database has its own. `claimed` is null
 * if it stopped at `PROMOTE_LIMIT` before claiming: the ends are recorded, so ask again.
 */
export type HandOverCall = (
  ends: readonly TaskEnd[],
  want: TaskWant | null,
) => Promise<{ accepted: boolean[]; claimed: TaskRecord[] | null }>;

/** All that differs between the databases. */
export interface Dialect {
  name: string;
  Compiler: new () => DefaultQueryCompiler;
  borrow(timeout: number): Promise<Session>;
  /** The transaction lost a race, and was or will be rolled back. */
  isConflict(error: unknown): boolean;
  /** Epoch milliseconds on the server's clock. */
  now: RawBuilder<number>;
  /** On a clash of ids, sets the columns that `set` gives. `offered` is the new row's value. */
  upsert<T extends keyof Tables>(
    insert: Insert<T>,
    set: (offered: (column: string) => Expression<unknown>) => Record<string, Expression<unknown>>,
  ): Insert<T>;
  /** Gives a row if the table exists. */
  findTable(name: string): string;
  /** Statements between which only one host at a time migrates. */
  migrationLock(prefix: string): { take: string; free: string[] };
  /** The statements that lead to each version of the tables. */
  migrations(prefix: string): MigrationStep[][];
  /** A quicker `updateJobs`. It gives null for updates that it does not take. */
  advanceJobs?(database: Queries, updates: readonly JobUpdate[]): Promise<(number | null)[]> | null;
  handOver(database: Queries, member: string): HandOverCall;
}
