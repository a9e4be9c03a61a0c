import type { RunRecord } from '../../model/run.js';
import type { JobUpdate, TaskEnd, TaskRecord } from '../contract.js';
import { extrasBeyond } from '../extras.js';
import type { JobProgress, OpenRun } from '../job-state.js';
import type { Entry } from '../ledger/entry.js';

// Turns ledger entries into the JSON of journal lines and back. The records that every run writes
// are arrays, since small hosts allow about 1 MB of writes a second, and a run's times are given
// as distances, which are shorter. A record that has fields with no position of their own ends in
// an object that holds them. Every line of format 1 is also a line of format 2.

/** A row's last place is for what few records have, and is left off if it is empty. */
function trimmed<const Row extends unknown[]>(row: Row): Row {
  if (row.at(-1) === undefined) row.pop();
  return row;
}

function unpackExtras<T extends object>(extras: Partial<T> | undefined, record: T): T {
  return extras ? Object.assign(record, extras) : record;
}

const packRun = (run: RunRecord) =>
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

const unpackRun = (row: ReturnType<typeof packRun>): RunRecord =>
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

const packTask = (task: TaskRecord) =>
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

const unpackTask = (row: ReturnType<typeof packTask>): TaskRecord =>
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

const packUpdate = ({ id, version, setup, progress, remove, runs, dropSaves }: JobUpdate) =>
  trimmed([
    id,
    version,
    setup ?? null,
    progress ? packProgress(progress) : null,
    !!remove,
    runs?.map(packRun) ?? [],
    dropSaves,
  ]);

const unpackUpdate = (row: ReturnType<typeof packUpdate>): JobUpdate => ({
  id: row[0],
  version: row[1],
  setup: row[2] ?? undefined,
  progress: row[3] ? unpackProgress(row[3]) : undefined,
  remove: row[4],
  runs: row[5].map(unpackRun),
  ...(row[6] !== undefined && { dropSaves: row[6] }),
});

/** An end mostly has the owner of its entry, and its run the task's id. Each is then left empty. */
function packEnd(end: TaskEnd, writer: string) {
  const { id, owner, attempt, next } = end;
  const run = end.run && packRun(end.run);
  if (run?.[0] === id) run[0] = '';
  return trimmed([id, owner === writer ? null : owner, attempt, run, next, endExtras(end)]);
}

function unpackEnd(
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

export function pack(entry: Entry) {
  switch (entry.type) {
    case 'jobs':
      return ['jobs', entry.updates.map(packUpdate)] as const;
    case 'add':
      // Without terms, the line means the same wherever it stands, so a snapshot can copy it.
      if (entry.additions.every(({ terms }) => !terms))
        return [
          'tasks',
          entry.additions.length,
          entry.additions.map((a) => packTask(a.task)),
        ] as const;
      return ['add', entry.additions.map((a) => [packTask(a.task), a.terms] as const)] as const;
    case 'hand':
      return trimmed([
        'hand',
        entry.ends.map((end) => packEnd(end, entry.owner)),
        entry.owner,
        entry.now,
        entry.claims,
        entry.limits,
      ]);
    case 'task':
      return ['task', packTask(entry.task)] as const;
    case 'run':
      return ['run', packRun(entry.run), entry.awaited] as const;
    default:
      return ['plain', entry] as const;
  }
}

type Packed = ReturnType<typeof pack>;

export function unpack(row: Packed): Entry {
  switch (row[0]) {
    case 'jobs':
      return { type: 'jobs', updates: row[1].map(unpackUpdate) };
    case 'tasks':
      return { type: 'add', additions: row[2].map((task) => ({ task: unpackTask(task) })) };
    case 'add': {
      const additions = row[1].map(([task, terms]) => ({ task: unpackTask(task), terms }));
      return { type: 'add', additions };
    }
    case 'hand': {
      const [type, ends, owner, now, claims, limits] = row;
      return {
        type,
        ends: ends.map((end) => unpackEnd(end, owner)),
        owner,
        now,
        claims,
        ...(limits && { limits }),
      };
    }
    case 'task':
      return { type: 'task', task: unpackTask(row[1]) };
    case 'run':
      return { type: 'run', run: unpackRun(row[1]), awaited: row[2] };
    case 'plain':
      return row[1];
  }
}

export const encode = (entry: Entry): string => JSON.stringify(pack(entry));

const OPENING_BRACKET = 91;

/** Undefined for a line that holds no entry, such as a header that has slipped from its place. */
export function decode(json: Buffer): Entry | undefined {
  return json[0] === OPENING_BRACKET ? unpack(JSON.parse(json.toString()) as Packed) : undefined;
}

/** How many tasks the entry adds, if it does so without terms. Else 0. */
export function plainTasksIn(json: Buffer): number {
  return Number(/^\["tasks",(\d+),/.exec(json.toString('latin1', 0, 20))?.[1] ?? 0);
}
