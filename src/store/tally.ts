import type { Starts, Tally, TaskState } from './contract.js';

export type Count = readonly [kind: string, state: TaskState, count: number];

/** The answer of `tally`, from counts in any order, of which several may be of one kind and state. */
export function tallyOf(counts: Iterable<Count>, logs: Iterable<[kind: string, starts: Starts]>) {
  const byKind = new Map<string, Tally>();
  const of = (kind: string) => {
    const tally = byKind.get(kind) ?? { waiting: 0, running: 0, failed: 0 };
    byKind.set(kind, tally);
    return tally;
  };
  for (const [kind, state, count] of counts) if (count > 0) of(kind)[state] += count;
  for (const [kind, starts] of logs) if (starts.length > 0) of(kind).starts = starts;
  return Object.fromEntries(byKind);
}
