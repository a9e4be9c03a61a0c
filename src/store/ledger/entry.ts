import type { RunRecord } from '../../model/run.js';
import type * as contract from '../contract.js';
import type { Item } from './archive.js';

/** An entry is one line of the journal, which is the most that one bad byte can cost. */
export const ENTRY_LIMITS = { items: 100, characters: 128 * 1024 };

/**
 * One change to a ledger. Each carries its own condition, so all who apply the same entries in
 * the same order agree on which of two racing ones won.
 */
export type Entry =
  | { type: 'jobs'; updates: readonly contract.JobUpdate[] }
  | { type: 'add'; additions: readonly contract.Addition[] }
  | {
      /** A `handOver`. */
      type: 'hand';
      ends: readonly contract.TaskEnd[];
      owner: string;
      now: number;
      /** Each task's id, and the attempts that it had when it was picked. */
      claims: readonly (readonly [string, number])[];
      limits?: contract.TaskWant['limits'];
    }
  | { type: 'steer'; id: string; order: contract.TaskOrder }
  | { type: 'save'; fence: contract.Fence; saves: readonly contract.Save[] }
  | { type: 'forget'; receipts: readonly string[] }
  | { type: 'claimKey'; key: contract.Key }
  | { type: 'releaseKey'; id: string }
  | { type: 'set'; patch: contract.Settings }
  | { type: 'restore'; records: contract.Records }
  // The rest are found only in snapshots, and `task` only in those of format 1.
  | { type: 'base'; version: number; settings: contract.Settings; receipts: readonly string[] }
  | { type: 'job'; job: contract.JobRecord }
  | { type: 'task'; task: contract.TaskRecord }
  | { type: 'run'; run: RunRecord; awaited: boolean };

interface Outcomes {
  jobs: (number | null)[];
  add: contract.Admission[];
  hand: contract.HandOver;
  steer: contract.TaskState | null;
  save: boolean;
  claimKey: boolean;
}

/** What applying an entry gives. */
export type Outcome<E extends Entry> = E['type'] extends keyof Outcomes
  ? Outcomes[E['type']]
  : undefined;

/** A piece of a snapshot. */
export type SnapshotPart =
  /** `sources` has the address that each of the entry's items had before, or 0. */
  | { entry: Entry; sources?: readonly number[] }
  /** The entry at this address, which adds so many tasks, can be copied as it is. */
  | { address: number; tasks: number };

/** The tasks, and then a place for each one's successor. */
const withSuccessors = (tasks: readonly contract.TaskRecord[]) => [
  ...tasks,
  ...tasks.map(({ successor }) => successor),
];

/** In the order of their addresses. */
export function itemsOf(entry: Entry): readonly (Item | undefined)[] {
  switch (entry.type) {
    case 'add':
      return withSuccessors(entry.additions.map(({ task }) => task));
    case 'task':
      return withSuccessors([entry.task]);
    case 'hand':
      return entry.ends.map(({ id, next }) => ({ id, next }));
    case 'save':
      return entry.saves.map((save) => ({ run: entry.fence, save }));
    case 'restore': {
      const { tasks = [], saves = [] } = entry.records;
      return [
        ...withSuccessors(tasks),
        ...saves.flatMap(({ run, saves }) => saves.map((save) => ({ run, save }))),
      ];
    }
    default:
      return [];
  }
}

/** The characters of the tasks' bodies, which is less than the entries take on disk. */
export function textIn(entries: readonly Entry[]): number {
  let characters = 0;
  for (const entry of entries)
    for (const item of itemsOf(entry)) if (item && 'body' in item) characters += item.body.length;
  return characters;
}
