import type { Compilable, Kysely, RawBuilder } from 'kysely';
import type { Tables } from './tables.js';

export type Row = Record<string, string | number | null>;

/** A query from the builder `sql`, or its text. */
export type Statement<R = unknown> = Compilable<R> | string;

/** Runs statements on one store's tables. */
export interface Queries {
  /** Starts each table's name. */
  readonly prefix: string;
  readonly sql: Kysely<Tables>;
  /** Epoch milliseconds on the server's clock. */
  readonly now: RawBuilder<number>;
  /** One statement, which commits by itself. */
  query<R = Row>(statement: Statement<R>): Promise<R[]>;
  /** `work` is called again if the transaction lost a race, so it must only read and write. */
  transaction<T>(work: (transaction: Transaction) => Promise<T>): Promise<T>;
}

export interface Transaction {
  readonly sql: Kysely<Tables>;
  read<R = Row>(query: Statement<R>): Promise<R[]>;
  /** Sent with the next read or the commit, which saves a round trip on PostgreSQL. */
  write(statement: Statement): void;
}
