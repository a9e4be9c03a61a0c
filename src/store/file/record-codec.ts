import type { RunRecord } from '../../model/run.js';
import type { JobUpdate, TaskEnd, TaskRecord } from '../contract.js';
import { extrasBeyond } from '../extras.js';
import type { JobProgress, OpenRun } from '../job-state.js';

// The records that every run writes to the journal are arrays, since small hosts allow about 1 MB
// of writes a second. A run's times are given as differences, which are shorter. A record that has
// fields with no position of their own ends in an object that holds them.

/** An array's last element is one that few records have, so it is left off if it is undefined. */
export function trimmed<const Row extends unknown[]>(row: Row): Row {
  if (row.at(-1) === undefined) row.pop();
  return row;
}

function unpackExtras<T extends object>(extras: Partial<T> | undefined, record: T): T {
  return extras ? Object.assign(record, extras) : record;
}

export const packRun = (run: RunRecord) =>
  trimmed([
    run.id,
    run.jobId,
    run.scheduledAt,
    run.scheduledAt - run.dueAt,
    run.startedAt - run.scheduledAt,
    run.endedAt - run.startedAt,
    run.attempt,
    run.status,
    run.trigger,
    run.caughtUp,
    run.error,
    run.output,
    run.code,
    run.description,
    runExtras(run),
  ]);

export const unpackRun = (row: ReturnType<typeof packRun>): RunRecord =>
  unpackExtras(row[14], {
    id: row[0],
    jobId: row[1],
    scheduledAt: row[2],
    dueAt: row[2] - row[3],
    startedAt: row[2] + row[4],
    endedAt: row[2] + row[4] + row[5],
    attempt: row[6],
    status: row[7],
    trigger: row[8],
    caughtUp: row[9],
    error: row[10],
    output: row[11],
    code: row[12],
    description: row[13],
  });

export const packTask = (task: TaskRecord) =>
  trimmed([
    task.id,
    task.kind,
    task.priority,
    task.group,
    task.addedAt,
    task.runAt,
    task.state,
    task.attempt,
    task.failures,
    task.interruptions,
    task.owner,
    task.startedAt,
    task.cancelling,
    task.awaited,
    task.body,
    taskExtras(task),
  ]);

export const unpackTask = (row: ReturnType<typeof packTask>): TaskRecord =>
  unpackExtras(row[15], {
    id: row[0],
    kind: row[1],
    priority: row[2],
    group: row[3],
    addedAt: row[4],
    runAt: row[5],
    state: row[6],
    attempt: row[7],
    failures: row[8],
    interruptions: row[9],
    owner: row[10],
    startedAt: row[11],
    cancelling: row[12],
    awaited: row[13],
    body: row[14],
  });

const packOpenRun = (run: OpenRun, cursor: number) =>
  trimmed([
    run.id,
    cursor - run.scheduledAt,
    run.scheduledAt - run.dueAt,
    run.startedAt,
    run.attempt,
    run.failures,
    run.interruptions,
    run.caughtUp,
    run.trigger,
    openRunExtras(run),
  ]);

const unpackOpenRun = (row: ReturnType<typeof packOpenRun>, cursor: number): OpenRun => ({
  id: row[0],
  scheduledAt: cursor - row[1],
  dueAt: cursor - row[1] - row[2],
  caughtUp: row[7],
  trigger: row[8],
  attempt: row[4],
  failures: row[5],
  interruptions: row[6],
  startedAt: row[3],
  ...row[9],
});

function packProgress(progress: JobProgress) {
  const { cursor, previousAt, owner, run } = progress;
  const previous = previousAt === undefined ? null : cursor - previousAt;
  const open = run ? packOpenRun(run, cursor) : null;
  return trimmed([cursor, previous, owner ?? null, open, progressExtras(progress)]);
}

function unpackProgress([cursor, previous, owner, run, extras]: ReturnType<typeof packProgress>) {
  const progress: JobProgress = { cursor, ...extras };
  if (previous !== null) progress.previousAt = cursor - previous;
  if (owner !== null) progress.owner = owner;
  if (run !== null) progress.run = unpackOpenRun(run, cursor);
  return progress;
}

export const packUpdate = ({ id, version, setup, progress, remove, runs, dropSaves }: JobUpdate) =>
  trimmed([
    id,
    version,
    setup ?? null,
    progress ? packProgress(progress) : null,
    !!remove,
    runs?.map(packRun) ?? [],
    dropSaves,
  ]);

export const unpackUpdate = (row: ReturnType<typeof packUpdate>): JobUpdate => ({
  id: row[0],
  version: row[1],
  setup: row[2] ?? undefined,
  progress: row[3] ? unpackProgress(row[3]) : undefined,
  remove: row[4],
  runs: row[5].map(unpackRun),
  ...(row[6] !== undefined && { dropSaves: row[6] }),
});

/** An end mostly has the owner of its entry, and its run the task's id. Each is then left empty. */
export function packEnd(end: TaskEnd, writer: string) {
  const { id, owner, attempt, next } = end;
  const run = end.run && packRun(end.run);
  if (run?.[0] === id) run[0] = '';
  return trimmed([id, owner === writer ? null : owner, attempt, run, next, endExtras(end)]);
}

export function unpackEnd(
  [id, owner, attempt, row, next, extras]: ReturnType<typeof packEnd>,
  writer: string,
): TaskEnd {
  const run = row && unpackRun(row);
  if (run) run.id ||= id;
  return unpackExtras(extras, { id, owner: owner ?? writer, attempt, run, next });
}

type Extras<T> = (record: T) => Partial<T> | undefined;

const runExtras: Extras<RunRecord> = extrasBeyond(unpackRun([] as never));
const taskExtras: Extras<TaskRecord> = extrasBeyond(unpackTask([] as never));
const openRunExtras: Extras<OpenRun> = extrasBeyond(unpackOpenRun([] as never, 0));
const progressExtras: Extras<JobProgress> = extrasBeyond(unpackProgress([0, 0, '', []] as never));
const endExtras: Extras<TaskEnd> = extrasBeyond(unpackEnd([] as never, ''));
