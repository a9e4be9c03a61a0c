import type { RunRecord } from '../../model/run.js';
import type { JobUpdate, TaskEnd, TaskRecord } from '../contract.js';
import type { JobProgress, OpenRun } from '../job-state.js';
import type { Entry } from '../ledger/entry.js';

// Format version 1. The entries that every run writes are arrays, since small hosts allow about
// 1 MB of writes a second. A run's times are given as distances, which are shorter.

const packRun = (run: RunRecord) =>
  [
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
  ] as const;

const unpackRun = (row: ReturnType<typeof packRun>): RunRecord => ({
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

const packTask = (task: TaskRecord) =>
  [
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
  ] as const;

const unpackTask = (row: ReturnType<typeof packTask>): TaskRecord => ({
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

const packOpenRun = (run: OpenRun, cursor: number) => {
  const { id, scheduledAt, dueAt, startedAt, attempt, failures, interruptions } = run;
  const { caughtUp, trigger, asked, cancelling } = run;
  return [
    id,
    cursor - scheduledAt,
    scheduledAt - dueAt,
    startedAt,
    attempt,
    failures,
    interruptions,
    caughtUp,
    trigger,
    asked === undefined && cancelling === undefined ? null : { asked, cancelling },
  ] as const;
};

const unpackOpenRun = (row: ReturnType<typeof packOpenRun>, cursor: number): OpenRun => ({
  id: row[0],
  scheduledAt: cursor - row[1],
  dueAt: cursor - row[1] - row[2],
  startedAt: row[3],
  attempt: row[4],
  failures: row[5],
  interruptions: row[6],
  caughtUp: row[7],
  trigger: row[8],
  ...row[9],
});

const packProgress = ({ cursor, previousAt, owner, run, restUntil, crashes }: JobProgress) =>
  [
    cursor,
    previousAt === undefined ? null : cursor - previousAt,
    owner ?? null,
    run ? packOpenRun(run, cursor) : null,
    restUntil === undefined && crashes === undefined ? null : { restUntil, crashes },
  ] as const;

function unpackProgress([cursor, previous, owner, run, rare]: ReturnType<typeof packProgress>) {
  const progress: JobProgress = { cursor, ...rare };
  if (previous !== null) progress.previousAt = cursor - previous;
  if (owner !== null) progress.owner = owner;
  if (run !== null) progress.run = unpackOpenRun(run, cursor);
  return progress;
}

const packUpdate = ({ id, version, setup, progress, remove, runs }: JobUpdate) =>
  [
    id,
    version,
    setup ?? null,
    progress ? packProgress(progress) : null,
    !!remove,
    runs?.map(packRun) ?? [],
  ] as const;

const unpackUpdate = (row: ReturnType<typeof packUpdate>): JobUpdate => ({
  id: row[0],
  version: row[1],
  setup: row[2] ?? undefined,
  progress: row[3] ? unpackProgress(row[3]) : undefined,
  remove: row[4],
  runs: row[5].map(unpackRun),
});

const packEnd = ({ id, owner, attempt, run, next }: TaskEnd) =>
  [id, owner, attempt, run && packRun(run), next] as const;

const unpackEnd = ([id, owner, attempt, run, next]: ReturnType<typeof packEnd>): TaskEnd => ({
  id,
  owner,
  attempt,
  run: run && unpackRun(run),
  next,
});

export function pack(entry: Entry) {
  switch (entry.type) {
    case 'jobs':
      return ['jobs', entry.updates.map(packUpdate)] as const;
    case 'add':
      return ['add', entry.additions.map((a) => [packTask(a.task), a.terms] as const)] as const;
    case 'hand':
      return ['hand', entry.ends.map(packEnd), entry.owner, entry.now, entry.claims] as const;
    case 'task':
      return ['task', packTask(entry.task)] as const;
    case 'run':
      return ['run', packRun(entry.run), entry.awaited] as const;
    default:
      return ['plain', entry] as const;
  }
}

export type Packed = ReturnType<typeof pack>;

export function unpack(row: Packed): Entry {
  switch (row[0]) {
    case 'jobs':
      return { type: 'jobs', updates: row[1].map(unpackUpdate) };
    case 'add':
      return {
        type: 'add',
        additions: row[1].map(([task, terms]) => ({ task: unpackTask(task), terms })),
      };
    case 'hand':
      return {
        type: 'hand',
        ends: row[1].map(unpackEnd),
        owner: row[2],
        now: row[3],
        claims: row[4],
      };
    case 'task':
      return { type: 'task', task: unpackTask(row[1]) };
    case 'run':
      return { type: 'run', run: unpackRun(row[1]), awaited: row[2] };
    case 'plain':
      return row[1];
  }
}
