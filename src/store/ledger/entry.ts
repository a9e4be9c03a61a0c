import type { RunRecord } from '../../model/run.js';
import type {
  EnqueueTerms,
  HandOver,
  JobRecord,
  JobUpdate,
  Records,
  Settings,
  TaskEnd,
  TaskOrder,
  TaskRecord,
  TaskState,
} from '../contract.js';
import type { Admission } from '../transitions.js';

export type Addition = { task: TaskRecord; terms: EnqueueTerms | undefined };

/**
 * One change to a ledger. Each carries its own condition, so all who apply the same entries in
 * the same order agree on which of two racing ones won.
 */
export type Entry =
  | { type: 'jobs'; updates: readonly JobUpdate[] }
  | { type: 'add'; additions: readonly Addition[] }
  | {
      /** A `handOver`. */
      type: 'hand';
      ends: readonly TaskEnd[];
      owner: string;
      now: number;
      /** Each task's id, and the attempts that it had when it was picked. */
      claims: readonly (readonly [string, number])[];
    }
  | { type: 'steer'; id: string; order: TaskOrder }
  | { type: 'forget'; receipts: readonly string[] }
  | { type: 'set'; patch: Settings }
  | { type: 'restore'; records: Records }
  // The rest make up a snapshot.
  | { type: 'base'; version: number; settings: Settings; receipts: readonly string[] }
  | { type: 'job'; job: JobRecord }
  | { type: 'task'; task: TaskRecord }
  | { type: 'run'; run: RunRecord; awaited: boolean };

interface Outcomes {
  jobs: (number | null)[];
  add: Admission[];
  hand: HandOver;
  steer: TaskState | null;
}

/** What applying an entry gives. */
export type Outcome<E extends Entry> = E['type'] extends keyof Outcomes
  ? Outcomes[E['type']]
  : undefined;
