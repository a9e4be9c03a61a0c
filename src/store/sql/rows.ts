import { createHash } from 'node:crypto';
import { sql } from 'kysely';
import type { TaskRecord, TaskState } from '../contract.js';
import { extrasBeyond } from '../extras.js';
import { heldGroup } from '../transitions.js';
import { GROUP_LOCKS, Stage, type TaskRow } from './tables.js';

export const STAGES: Record<TaskState, number[]> = {
  waiting: [Stage.ready, Stage.delayed, Stage.blocked],
  running: [Stage.running],
  failed: [Stage.failed],
};

export const stateOf = (stage: number): TaskState =>
  stage === Stage.running ? 'running' : stage === Stage.failed ? 'failed' : 'waiting';

/** The stage of a task that its group does not hold back. */
export const stageOf = ({ state, runAt }: Pick<TaskRecord, 'state' | 'runAt'>): number =>
  state === 'waiting' ? (runAt > 0 ? Stage.delayed : Stage.ready) : Stage[state];

/** Every update that may make a task ready goes through this, or claims would overlook it. */
export const moveTo = (stage: number) => ({ stage, readied_by: sql<number>`default` });

export const lockOf = (group: string): number =>
  createHash('sha256').update(group).digest().readUInt16BE() % GROUP_LOCKS;

const taskExtras = extrasBeyond(toTask({ extras: null } as TaskRow));

/** A waiting task of a group starts blocked, until `advanceGroups` finds it first in line. */
export function toRow(task: TaskRecord): TaskRow {
  const { group, state } = task;
  const extras = taskExtras(task);
  return {
    id: task.id,
    stage: group !== null && state === 'waiting' ? Stage.blocked : stageOf(task),
    kind: task.kind,
    priority: task.priority,
    group_id: group,
    line: heldGroup(task),
    line_lock: group === null ? null : lockOf(group),
    added_at: task.addedAt,
    run_at: task.runAt,
    attempt: task.attempt,
    failures: task.failures,
    interruptions: task.interruptions,
    owner: task.owner,
    started_at: task.startedAt,
    cancelling: Number(task.cancelling),
    awaited: Number(task.awaited),
    body: task.body,
    extras: extras ? JSON.stringify(extras) : null,
  };
}

export function toTask(row: TaskRow): TaskRecord {
  const task: TaskRecord = {
    id: row.id,
    kind: row.kind,
    priority: row.priority,
    group: row.group_id,
    addedAt: row.added_at,
    runAt: row.run_at,
    state: stateOf(row.stage),
    attempt: row.attempt,
    failures: row.failures,
    interruptions: row.interruptions,
    owner: row.owner,
    startedAt: row.started_at,
    cancelling: row.cancelling === 1,
    awaited: row.awaited === 1,
    body: row.body,
  };
  return row.extras === null ? task : Object.assign(task, JSON.parse(row.extras));
}
