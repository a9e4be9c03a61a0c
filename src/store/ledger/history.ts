import type { RunRecord } from '../../model/run.js';
import { copyOfText } from '../../model/text-copy.js';
import type { RunQuery } from '../contract.js';
import { isFailure, jobQuota, RETENTION } from '../retention.js';
import { withoutRetry } from '../transitions.js';

/**
 * Past this many characters of one kind, older runs lose their text of that kind. A cause is a
 * failure's error and stack.
 */
const MAX_TEXT = {
  causes: 2_000_000,
  failureOutput: 1_000_000,
  rest: 4_000_000,
  descriptions: 1_000_000,
};
const SHORT_TEXT = 200;
const RUN_BYTES = 110;

const TASKS = Symbol('tasks');
const AWAITED = Symbol('awaited');
const REMOVED = Symbol('removed jobs');
const FIXED_QUOTAS = new Map<string | symbol, number>([
  [TASKS, RETENTION.tasks],
  [AWAITED, RETENTION.awaited],
  [REMOVED, RETENTION.removedJobs],
]);

const causeOf = (run: RunRecord) => (run.error?.length ?? 0) + (run.stack?.length ?? 0);
const textOf = (run: RunRecord) => run.output.length + causeOf(run) + run.description.length;

const hasText = (run: RunRecord) =>
  run.output !== '' || causeOf(run) > 0 || run.description.length > SHORT_TEXT;

const shorten = (text: string) => copyOfText(text.slice(0, SHORT_TEXT));

function withoutCause({ stack: _, ...run }: RunRecord): RunRecord {
  return { ...run, error: run.error && shorten(run.error) };
}

/** Subtracts the run's texts from `room`, and gives the run without those that did not fit. */
function withinBudget(whole: RunRecord, room: typeof MAX_TEXT): RunRecord {
  const fits = (kind: keyof typeof room, length: number) => {
    room[kind] -= length;
    return length === 0 || room[kind] >= 0;
  };
  const { description } = whole;
  const isShort = description.length <= SHORT_TEXT || fits('descriptions', description.length);
  const run = isShort ? whole : { ...whole, description: shorten(description) };
  if (!isFailure(run))
    return fits('rest', run.output.length + causeOf(run))
      ? run
      : { ...withoutCause(run), output: '' };
  const kept = fits('causes', causeOf(run)) ? run : withoutCause(run);
  return fits('failureOutput', run.output.length) ? kept : { ...kept, output: '' };
}

/** A count of runs by bucket. */
type Counts = Map<string | symbol, number>;

const runKey = ({ jobId, id }: RunRecord) => JSON.stringify([jobId, id]);

function addTo(byJob: Map<string | null, RunRecord[]>, run: RunRecord): void {
  if (!byJob.get(run.jobId)?.push(run)) byJob.set(run.jobId, [run]);
}

/** Ended attempts, oldest first. Trimming waits for the list to grow by half, so it costs O(1). */
export class History {
  runs: RunRecord[] = [];
  awaited = new Set<RunRecord>();
  /** Made for the first query by job, so a site that makes none does not pay for it. */
  private byJob: Map<string | null, RunRecord[]> | null = null;
  /** Where each run's last record is in `runs`. Made for the first cancellation of a retry. */
  private lastOfRun: Map<string, number> | null = null;
  private text = 0;
  private trimAt = RETENTION.job;
  private trimAtText = 2 * MAX_TEXT.rest;

  constructor(private readonly jobExists: (id: string) => boolean) {}

  /** Roughly the bytes that it takes on disk. */
  get estimatedBytes(): number {
    return this.runs.length * RUN_BYTES + this.text;
  }

  add(run: RunRecord, awaited: boolean): void {
    if (run.dropsRetry) this.dropRetry(runKey(run));
    this.lastOfRun?.set(runKey(run), this.runs.length);
    this.runs.push(run);
    if (this.byJob) addTo(this.byJob, run);
    if (awaited) this.awaited.add(run);
    this.text += textOf(run);
    if (this.runs.length > this.trimAt || this.text > this.trimAtText) this.trim();
  }

  addOlder(runs: readonly RunRecord[]): void {
    this.runs = [...runs, ...this.runs];
    this.trim();
  }

  find(query: RunQuery): RunRecord[] {
    const { id, jobId, statuses, since = -Infinity, until = Infinity, limit, offset = 0 } = query;
    const found: RunRecord[] = [];
    const runs = jobId === undefined ? this.runs : this.ofJob(jobId);
    for (let index = runs.length - 1; index >= 0 && found.length < offset + limit; index--) {
      const run = runs[index] as RunRecord;
      if (id !== undefined && run.id !== id) continue;
      if (run.startedAt < since || run.startedAt > until) continue;
      if (statuses === undefined || statuses.includes(run.status)) found.push(run);
    }
    return found.slice(offset);
  }

  private dropRetry(key: string): void {
    this.lastOfRun ??= new Map(this.runs.map((run, index) => [runKey(run), index]));
    const index = this.lastOfRun.get(key) ?? -1;
    const last = this.runs[index];
    if (!last?.willRetry) return;
    const amended = withoutRetry(last);
    this.runs[index] = amended;
    // The former record stays in the set, as a snapshot that is being written may still ask for it.
    if (this.awaited.has(last)) this.awaited.add(amended);
    this.byJob = null;
  }

  private ofJob(jobId: string | null): RunRecord[] {
    if (this.byJob === null) {
      this.byJob = new Map();
      for (const run of this.runs) addTo(this.byJob, run);
    }
    return this.byJob.get(jobId) ?? [];
  }

  private bucketOf(run: RunRecord): string | symbol {
    if (run.jobId === null) return this.awaited.has(run) ? AWAITED : TASKS;
    return this.jobExists(run.jobId) ? run.jobId : REMOVED;
  }

  private trim(): void {
    const failures: Counts = new Map();
    const others: Counts = new Map();
    const buckets = this.runs.map((run) => {
      const bucket = this.bucketOf(run);
      if (typeof bucket === 'symbol') return bucket;
      const counts = isFailure(run) ? failures : others;
      counts.set(bucket, (counts.get(bucket) ?? 0) + 1);
      return bucket;
    });
    const failureQuota = jobQuota([...failures.values()], RETENTION.jobFailures);
    const otherQuota = jobQuota([...others.values()], RETENTION.job);

    const kept: RunRecord[] = [];
    const awaited = new Set<RunRecord>();
    const room = { ...MAX_TEXT };
    failures.clear();
    others.clear();
    this.text = 0;
    for (let index = buckets.length - 1; index >= 0; index--) {
      const bucket = buckets[index] as string | symbol;
      const whole = this.runs[index] as RunRecord;
      const counts = isFailure(whole) ? failures : others;
      const quota = FIXED_QUOTAS.get(bucket) ?? (counts === failures ? failureQuota : otherQuota);
      const newer = counts.get(bucket) ?? 0;
      if (newer >= quota) continue;
      counts.set(bucket, newer + 1);
      const shortened = hasText(whole) ? withinBudget(whole, room) : whole;
      const run = newer === 0 ? whole : shortened;
      this.text += textOf(run);
      kept.push(run);
      if (bucket === AWAITED) awaited.add(run);
    }
    this.runs = kept.reverse();
    this.awaited = awaited;
    this.byJob = null;
    this.lastOfRun = null;
    this.trimAt = Math.max(RETENTION.job, kept.length * 1.5);
    this.trimAtText = Math.max(MAX_TEXT.rest, this.text) + MAX_TEXT.rest;
  }
}
