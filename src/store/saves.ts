import { portions } from './batcher.js';
import type { Connection, RunKey, Save } from './contract.js';

/** One text for each run, since a task may have the id of a job's run. */
export const keyOf = ({ of, id }: RunKey): string => `${of} ${id}`;

export function runOf(key: string): RunKey {
  const of = key.startsWith('job ') ? 'job' : 'task';
  return { of, id: key.slice(of.length + 1) };
}

/** It is a piece of a running attempt's output, and no step. */
export const isOutput = ({ seq }: Pick<Save, 'seq'>): boolean => seq < 0;

/** Roughly the characters that a save takes in a store. */
export const sizeOf = ({ name, value }: Pick<Save, 'name' | 'value'>): number =>
  100 + name.length + value.length;

/** What one write of saves holds at most, unless a single save is larger. */
export const SAVES_PER_WRITE = { items: 200, characters: 256 * 1024 };

/** Copies what a run has saved into another store, in which it may have another id. */
export async function copySaves(from: Connection, to: Connection, run: RunKey, id = run.id) {
  for (const saves of portions(await from.saves(run), SAVES_PER_WRITE, sizeOf))
    await to.restore({ saves: [{ run: { of: run.of, id }, saves }] });
}
