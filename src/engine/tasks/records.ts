import { randomUUID } from 'node:crypto';
import type { Action, OutsideAction } from '../../model/action.js';
import type { RunPolicy } from '../../model/job.js';
import type { RunFacts, Trigger } from '../../model/run.js';
import type { Task } from '../../model/task.js';
import type { Addition, TaskEnd, TaskRecord } from '../../store/contract.js';
import type { Claim, End, Outcome } from '../source.js';

/** What a task record's `body` holds. */
export interface TaskBody extends Omit<RunPolicy, 'priority'> {
  action: Task['action'];
  args?: unknown;
  fixedDelay?: boolean;
  description: string;
}

/** Part of the stored format: a body is an array, which is half the size of an object. */
type PackedBody = [
  action: Task['action'] | null,
  description: string,
  timeout: number,
  retries: number,
  retryDelay: number | { fixed: number },
  retryInterrupted: boolean,
  isolate: boolean,
  args?: unknown,
];

const HANDLER = 'handler:';

export const kindOfHandler = (name: string) => HANDLER + name;

export const kindOf = (action: Action): string =>
  action.type === 'handler' ? kindOfHandler(action.name) : action.type;

/** The kinds of task that a process with these handlers can run. */
export function kindsOf(handlerNames: readonly string[]): string[] {
  return [...handlerNames.map(kindOfHandler), 'module', 'url', 'command', 'script'];
}

/** As much of a task's action as its kind tells. */
export function actionOfKind(kind: string) {
  if (kind.startsWith(HANDLER))
    return { type: 'handler', name: kind.slice(HANDLER.length) } as const;
  return { type: kind as OutsideAction['type'] };
}

let stamp = { at: 0, text: '' };

/** A UUID of version 7. It starts with the time, so new tasks lie together in a database's indexes. */
function newId(): string {
  const at = Date.now();
  if (at !== stamp.at)
    stamp = { at, text: at.toString(16).padStart(12, '0').replace(/^.{8}/, '$&-') };
  return `${stamp.text}-7${randomUUID().slice(15)}`;
}

export function newTaskRecord(task: Task, awaited: boolean, now: number): TaskRecord {
  const { action } = task;
  const stored: PackedBody = [
    action.type === 'handler' ? null : action,
    task.description,
    task.timeout,
    task.retries,
    task.fixedDelay ? { fixed: task.retryDelay } : task.retryDelay,
    task.retryInterrupted,
    task.isolate,
  ];
  if (task.args !== undefined) stored.push(task.args);
  return {
    id: task.id ?? newId(),
    kind: kindOf(action),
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

/** A task as the store is asked to add it. It has `terms` only if it is debounced. */
export function additionOf(task: Task, awaited: boolean, now: number): Addition {
  const { debounce, maxWait } = task;
  const record = newTaskRecord(task, awaited, now);
  if (debounce === null) return { task: record, idIsNew: task.id === null };
  record.runAt = now + Math.min(debounce, maxWait ?? Infinity);
  return { task: record, terms: { debounce: { maxWait } } };
}

export function bodyOf({ body, kind }: TaskRecord): TaskBody {
  const row = JSON.parse(body) as PackedBody;
  const delay = row[4];
  return {
    action: row[0] ?? { type: 'handler', name: kind.slice(HANDLER.length) },
    description: row[1],
    timeout: row[2],
    retries: row[3],
    retryDelay: typeof delay === 'number' ? delay : delay.fixed,
    fixedDelay: typeof delay !== 'number',
    retryInterrupted: row[5],
    isolate: row[6],
    args: row[7],
  };
}

/** A retry moves `runAt`, so the first attempt's time is noted when that attempt ends. */
function scheduledAtOf({ notes, addedAt, runAt }: TaskRecord): number {
  return notes?.scheduledAt ?? Math.max(addedAt, runAt);
}

export function factsOf(task: TaskRecord, body: TaskBody, trigger: Trigger): RunFacts {
  const { action, description } = body;
  const scheduledAt = scheduledAtOf(task);
  return {
    id: task.id,
    jobId: null,
    scheduledAt,
    dueAt: scheduledAt,
    startedAt: task.startedAt,
    attempt: task.attempt,
    trigger,
    caughtUp: false,
    description: description || (action.type === 'handler' ? action.name : action.type),
  };
}

/** The task, due no sooner than `time`. Its runs still show when it was first due. */
export function delayedTo(task: TaskRecord, time: number): TaskRecord {
  if (task.runAt >= time) return task;
  return { ...task, runAt: time, notes: { scheduledAt: scheduledAtOf(task), ...task.notes } };
}

export function isSleeping({ state, notes, runAt }: TaskRecord, now: number): boolean {
  return state === 'waiting' && notes?.suspendedBy === 'sleep' && runAt > now;
}

/** Gives a running task up with nothing to record. An attempt that never began is not counted. */
export function releaseOf(task: TaskRecord): TaskEnd {
  const { id, attempt, runAt, failures, interruptions } = task;
  const state = task.overrun ? 'failed' : 'waiting';
  const begun = task.startedAt > 0 ? attempt - 1 : attempt;
  const next = { state, runAt, failures, interruptions, attempt: begun } as const;
  return { id, owner: task.owner as string, attempt, run: null, next };
}

export function endOf(type: End<unknown>['type'], claim: Claim, outcome: Outcome): TaskEnd {
  const { id, owner, attempt } = claim;
  const run = type === 'release' ? null : outcome.run;
  const { status } = outcome.run;
  // A cancelled task that is released goes because it is `cancelling`, and leaves any successor.
  const isGone =
    type === 'finish' && (status === 'succeeded' || status === 'cancelled' || status === 'skipped');
  const next = isGone ? null : nextOf(outcome, type === 'overrun');
  const end: TaskEnd = { id, owner, attempt, run, next };
  if (outcome.mayHaveSaves) end.hasSaves = true;
  return end;
}

function nextOf(outcome: Outcome, overruns: boolean): NonNullable<TaskEnd['next']> {
  const { run, failures, interruptions, retryIn } = outcome;
  const isLast = retryIn === null;
  return {
    state: overruns ? 'running' : isLast ? 'failed' : 'waiting',
    runAt: run.resumesAt ?? (retryIn ? run.endedAt + retryIn : 0),
    failures,
    interruptions,
    notes: {
      scheduledAt: run.scheduledAt,
      error: run.error ?? undefined,
      suspendedBy: run.suspendedBy,
      progress: run.progress,
    },
    ...(overruns && isLast && { overrun: true }),
  };
}
