import { setImmediate } from 'node:timers/promises';
import type {
  Connection,
  JobRecord,
  JobUpdate,
  TaskEnd,
  TaskRecord,
} from '../../store/contract.js';
import { end, run, want } from './samples.js';

// What a conformance case is given, and the calls that cases often make on its connections.

/** An empty store, with the members `a` and `b` connected. */
export interface Fixture {
  a: Connection;
  b: Connection;
  connect(id: string): Promise<Connection>;
  close(connection: Connection): Promise<void>;
}

export type Cases = Record<string, (fixture: Fixture) => Promise<void>>;

export function add(by: Connection, ...tasks: TaskRecord[]) {
  return Promise.all(tasks.map((record) => by.enqueue(record)));
}

export async function claim(by: Connection, limit = 100, fields?: Parameters<typeof want>[1]) {
  return (await by.handOver([], want(limit, fields))).claimed;
}

export async function claimOne(by: Connection, fields?: Parameters<typeof want>[1]) {
  const [claimed] = await claim(by, 1, fields);
  if (!claimed) throw new Error('A task should have been claimable, but none was claimed');
  return claimed;
}

export async function finish(by: Connection, ...ends: TaskEnd[]): Promise<boolean[]> {
  return (await by.handOver(ends, null)).accepted;
}

/** Ends the tasks for good, each with a run that has the task's id. */
export function complete(by: Connection, claimed: TaskRecord[]): Promise<boolean[]> {
  return finish(by, ...claimed.map((one) => end(one, null, run(one.id, null))));
}

/** Gives, for each update of one call, whether it won. */
export async function wins(by: Connection, ...updates: JobUpdate[]): Promise<boolean[]> {
  return (await by.updateJobs(updates, true)).map((version) => version !== null);
}

/** Repeats `step` until one that began after `work` had ended does not ask for more. */
export async function repeatDuring(work: Promise<unknown>, step: () => Promise<unknown>) {
  let working = true;
  const stop = () => (working = false);
  work.then(stop, stop);
  for (let more = true; more; await setImmediate()) {
    const wasWorking = working;
    more = (await step()) === true || wasWorking;
  }
  await work;
}

/** Applies an update that must win. */
export async function write(by: Connection, update: JobUpdate): Promise<number> {
  const [version] = await by.updateJobs([update], false);
  if (typeof version !== 'number') throw new Error(`The update of ${update.id} should have won`);
  return version;
}

/** Polls, and folds the changes into what a caller knows. */
export async function follow(by: Connection, known = new Map<string, JobRecord>()) {
  const changes = await by.poll();
  if (changes.complete) known.clear();
  for (const id of changes.removedJobs) known.delete(id);
  for (const job of changes.jobs) known.set(job.id, job);
  return known;
}

export function cancel(by: Connection, id: string): Promise<TaskRecord['state'] | null> {
  return by.steerTask(id, { type: 'cancel', run: run(id, null, { status: 'cancelled' }) });
}
