import type { RunRecord } from '../../model/run.js';
import type {
  Connection,
  JobRecord,
  JobUpdate,
  TaskEnd,
  TaskRecord,
  TaskWant,
} from '../../store/contract.js';
import type { JobSetup } from '../../store/job-state.js';

/** An empty store, with the members `a` and `b` connected. */
export interface Scene {
  a: Connection;
  b: Connection;
  connect(id: string): Promise<Connection>;
  close(connection: Connection): Promise<void>;
}

export type Cases = Record<string, (scene: Scene) => Promise<void>>;

export const NOW = Date.UTC(2030, 0, 1);
export const KIND = 'handler:work';
export const ALL = { limit: 100_000 };

export const range = (length: number): number[] => Array.from({ length }, (_, index) => index);
export const ids = (records: readonly { id: string }[]): string[] => records.map(({ id }) => id);

export function setup(description = ''): JobSetup {
  const schedule = '0 * * * *';
  return {
    declared: {
      settings: {
        schedule,
        timezone: null,
        descriptions: { '': description },
        catchUp: 'once',
        maxCatchUp: null,
        timeout: 1000,
        retries: 0,
        retryDelay: 1000,
        retryInterrupted: true,
        isolate: false,
        priority: 2,
      },
      enabled: true,
      canBeEdited: true,
      canBeDisabled: true,
      switchedOff: false,
      package: null,
      siteZone: 'UTC',
    },
    catalogs: ['one'],
    override: null,
    toggle: null,
    plan: { schedule, timezone: 'UTC', anchor: NOW },
    owed: [],
    made: null,
    removed: false,
  };
}

export function newJob(id: string, fields: Partial<JobUpdate> = {}): JobUpdate {
  return { id, version: 0, setup: setup(), progress: { cursor: 0 }, ...fields };
}

export function run(id: string, jobId: string | null, fields: Partial<RunRecord> = {}): RunRecord {
  return {
    id,
    jobId,
    scheduledAt: NOW,
    dueAt: NOW - 1,
    startedAt: NOW + 1,
    endedAt: NOW + 2,
    attempt: 1,
    status: 'succeeded',
    trigger: 'visit',
    caughtUp: false,
    error: null,
    output: '',
    code: null,
    description: '',
    ...fields,
  };
}

export function task(id: string, fields: Partial<TaskRecord> = {}): TaskRecord {
  return {
    id,
    kind: KIND,
    priority: 2,
    group: null,
    addedAt: NOW,
    runAt: 0,
    state: 'waiting',
    attempt: 0,
    failures: 0,
    interruptions: 0,
    owner: null,
    startedAt: 0,
    cancelling: false,
    awaited: false,
    body: '{}',
    ...fields,
  };
}

export function end(
  claimed: TaskRecord,
  next: TaskEnd['next'] = null,
  record: RunRecord | null = null,
): TaskEnd {
  return {
    id: claimed.id,
    owner: claimed.owner ?? '',
    attempt: claimed.attempt,
    run: record,
    next,
  };
}

export function becomes(state: TaskRecord['state'], runAt = 0): NonNullable<TaskEnd['next']> {
  return { state, runAt, failures: 1, interruptions: 2 };
}

export function want(limit: number, fields: Partial<TaskWant> = {}): TaskWant {
  return { limit, kinds: [KIND], now: NOW, ...fields };
}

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
