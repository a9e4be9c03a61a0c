import { randomUUID } from 'node:crypto';
import type { RunPolicy } from '../../model/job.js';
import type { RunRecord, Trigger } from '../../model/run.js';
import type { Task } from '../../model/task.js';
import type { TaskEnd, TaskRecord } from '../../store/contract.js';
import type { Result } from '../run-view.js';
import { type Ending, judge } from '../verdict.js';

/** What a task record's `body` holds. */
export interface TaskBody extends Omit<RunPolicy, 'priority'> {
  action: Task['action'];
  args?: unknown;
  description: string;
}

/** Part of the stored format: a body is an array, which is half the size of an object. */
type Stored = [
  action: Task['action'] | null,
  description: string,
  timeout: number,
  retries: number,
  retryDelay: number,
  retryInterrupted: boolean,
  isolate: boolean,
  args?: unknown,
];

const HANDLER = 'handler:';

export function newTaskRecord(task: Task, awaited: boolean, now: number): TaskRecord {
  const { action } = task;
  const stored: Stored = [
    action.type === 'handler' ? null : action,
    task.description,
    task.timeout,
    task.retries,
    task.retryDelay,
    task.retryInterrupted,
    task.isolate,
  ];
  if (task.args !== undefined) stored.push(task.args);
  return {
    id: task.id ?? randomUUID(),
    kind: action.type === 'handler' ? HANDLER + action.name : action.type,
    priority: task.priority,
    group: task.group,
    addedAt: now,
    runAt: task.runAt > now ? task.runAt : 0,
    state: 'waiting',
    attempt: 0,
    failures: 0,
    interruptions: 0,
    owner: null,
    startedAt: 0,
    cancelling: false,
    awaited,
    body: JSON.stringify(stored),
  };
}

export function bodyOf({ body, kind }: TaskRecord): TaskBody {
  const row = JSON.parse(body) as Stored;
  return {
    action: row[0] ?? { type: 'handler', name: kind.slice(HANDLER.length) },
    description: row[1],
    timeout: row[2],
    retries: row[3],
    retryDelay: row[4],
    retryInterrupted: row[5],
    isolate: row[6],
    args: row[7],
  };
}

export function scheduledAtOf(task: TaskRecord): number {
  return Math.max(task.addedAt, task.runAt);
}

export function taskRun(
  task: TaskRecord,
  { action, description }: TaskBody,
  result: Result,
  trigger: Trigger,
  now: number,
): RunRecord {
  const scheduledAt = scheduledAtOf(task);
  return {
    id: task.id,
    jobId: null,
    scheduledAt,
    dueAt: scheduledAt,
    startedAt: task.startedAt || now,
    endedAt: now,
    attempt: task.attempt,
    status: result.status,
    trigger,
    caughtUp: false,
    error: result.error,
    output: result.output,
    code: result.code,
    description: description || (action.type === 'handler' ? action.name : action.type),
  };
}

export function endOf(
  task: TaskRecord,
  body: TaskBody,
  ending: Ending,
  by: Trigger,
  now: number,
): TaskEnd {
  const verdict = judge(body, task, ending);
  const { failures, interruptions, retryIn } = verdict;
  const { id, attempt } = task;
  const run = taskRun(task, body, verdict.ending, by, now);
  const end: TaskEnd = { id, owner: task.owner as string, attempt, run, next: null };
  if (ending.status === 'succeeded' || ending.status === 'cancelled') return end;
  const state = retryIn === null ? 'failed' : 'waiting';
  end.next = { state, runAt: retryIn ? now + retryIn : 0, failures, interruptions };
  return end;
}

/** Makes a running task wait again, with no attempt to record. */
export function returnOf(task: TaskRecord): TaskEnd {
  const { id, attempt, runAt, failures, interruptions } = task;
  const next = { state: 'waiting', runAt, failures, interruptions } as const;
  return { id, owner: task.owner as string, attempt, run: null, next };
}
