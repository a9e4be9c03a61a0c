import { buildJob } from '../../definitions/job-input.js';
import type { RunRecord } from '../../model/run.js';
import type { JobUpdate, TaskEnd, TaskRecord, TaskWant } from '../../store/contract.js';
import type { JobSetup } from '../../store/job-state.js';

// Records for conformance cases, in which a case names only the fields that matter to it.

type Next = NonNullable<TaskEnd['next']>;

export const NOW = Date.UTC(2030, 0, 1);
export const KIND = 'handler:work';
export const ALL = { limit: 100_000 };

export const range = (length: number): number[] => Array.from({ length }, (_, index) => index);
export const ids = (records: readonly { id: string }[]): string[] => records.map(({ id }) => id);

export function setup(description = ''): JobSetup {
  const schedule = '0 * * * *';
  const { settings } = buildJob({ id: 'sample', schedule, handler: 'work' }, '.');
  return {
    declared: {
      settings: { ...settings, descriptions: { '': description } },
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

export function end(claimed: TaskRecord, next: Next | null = null, record?: RunRecord): TaskEnd {
  const { id, owner, attempt } = claimed;
  return { id, owner: owner ?? '', attempt, run: record ?? null, next };
}

export function becomes(state: TaskRecord['state'], runAt = 0): Next {
  return { state, runAt, failures: 1, interruptions: 2 };
}

export function want(limit: number, fields: Partial<TaskWant> = {}): TaskWant {
  return { limit, kinds: [KIND], now: NOW, ...fields };
}
