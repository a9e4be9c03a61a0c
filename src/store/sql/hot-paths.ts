import type { Fence, JobUpdate, RunSaves, TaskEnd, TaskRecord, TaskWant } from '../contract.js';
import type { Database } from './database.js';

/**
 * One member's `handOver`. `claimed` is null if it stopped at `PROMOTE_LIMIT` before claiming: the
 * ends are recorded, so ask again.
 */
export type HandOverCall = (
  ends: readonly TaskEnd[],
  want: TaskWant | null,
) => Promise<{ accepted: boolean[]; claimed: TaskRecord[] | null }>;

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
