import type {
  Connection,
  JobRecord,
  JobUpdate,
  TaskEnd,
  TaskRecord,
  TaskWant,
} from '../../store/contract.js';
import { run, want } from './samples.js';

// What a conformance case is given, and the calls that cases often make on its connections.

/** An empty store, with the members `a` and `b` connected. */
export interface Scene {
  a: Connection;
  b: Connection;
  connect(id: string): Promise<Connection>;
  close(connection: Connection): Promise<void>;
}

export type Cases = Record<string, (scene: Scene) => Promise<void>>;

export async function add(connection: Connection, ...tasks: TaskRecord[]): Promise<void> {
  await Promise.all(tasks.map((record) => connection.enqueue(record)));
}

export async function claim(
  connection: Connection,
  limit = 100,
  fields: Partial<TaskWant> = {},
): Promise<TaskRecord[]> {
  return (await connection.handOver([], want(limit, fields))).claimed;
}

export async function claimOne(connection: Connection): Promise<TaskRecord> {
  const [claimed] = await claim(connection, 1);
  if (!claimed) throw new Error('A task should have been claimable, but none was claimed');
  return claimed;
}

export async function finish(connection: Connection, ...ends: TaskEnd[]): Promise<boolean[]> {
  return (await connection.handOver(ends, null)).accepted;
}

/** Applies an update that must win. */
export async function write(connection: Connection, update: JobUpdate): Promise<number> {
  const [version] = await connection.updateJobs([update], false);
  if (typeof version !== 'number') throw new Error(`The update of ${update.id} should have won`);
  return version;
}

/** Polls, and folds the changes into what a caller knows. */
export async function follow(
  connection: Connection,
  known = new Map<string, JobRecord>(),
): Promise<Map<string, JobRecord>> {
  const changes = await connection.poll();
  if (changes.complete) known.clear();
  for (const id of changes.removedJobs) known.delete(id);
  for (const job of changes.jobs) known.set(job.id, job);
  return known;
}

export function cancel(connection: Connection, id: string): Promise<TaskRecord['state'] | null> {
  return connection.steerTask(id, { type: 'cancel', run: run(id, null, { status: 'cancelled' }) });
}
