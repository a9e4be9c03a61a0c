import type {
  Fence,
  HandOver,
  JobUpdate,
  RunSaves,
  TaskEnd,
  TaskRecord,
  TaskWant,
} from '../contract.js';
import type { Database } from './database.js';
import type { Dialect, Driver, Read } from './dialect.js';

/**
 * Why a call stopped before claiming: more tasks are due than `PROMOTE_LIMIT`, or the inbox has
 * some. Its ends are recorded.
 */
export type Obstacle = 'delayed' | 'inbox';

/** One member's `handOver`. With `pastInbox` it claims whatever the inbox holds. */
export type HandOverCall = (
  ends: readonly TaskEnd[],
  want: TaskWant | null,
  pastInbox: boolean,
) => Promise<Omit<HandOver, 'claimed'> & { claimed: TaskRecord[] | Obstacle }>;

export interface SaveCall extends RunSaves {
  run: Fence;
}

/** The operations that every run makes, which each kind of database does in its own way. */
export interface HotPaths {
  handOver(database: Database, member: string): HandOverCall;
  /** A quicker way to write saves. It gives, for each call, whether its fence held. */
  save?(database: Database, calls: readonly SaveCall[]): Promise<boolean[]>;
  /** A quicker `updateJobs`. It gives null for updates that it does not take. */
  advanceJobs?(db: Database, updates: readonly JobUpdate[]): Promise<(number | null)[]> | null;
}

/** One kind of database, on the app's pool. */
export interface Backend extends Driver {
  /** Finds where the tables belong. It rejects, with the cause, if the server cannot be used. */
  dialect(read: Read, prefix: string, schema: string | undefined): Promise<Dialect & HotPaths>;
}
