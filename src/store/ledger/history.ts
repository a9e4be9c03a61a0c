import type { RunRecord } from '../../model/run.js';
import type { RunQuery } from '../contract.js';
import { jobQuota, RETENTION } from '../retention.js';

/** Past this many characters of output and errors, the oldest runs lose their output. */
const MAX_TEXT = 4_000_000;
const RUN_BYTES = 110;

const TASKS = Symbol('tasks');
const AWAITED = Symbol('awaited');
const REMOVED = Symbol('removed jobs');
const FIXED_QUOTAS = new Map<string | symbol, number>([
  [TASKS, RETENTION.tasks],
  [AWAITED, RETENTION.awaited],
  [REMOVED, RETENTION.removedJobs],
]);

const textOf = (run: RunRecord) => run.output.length + (run.error?.length ?? 0);

function addTo(byJob: Map<string | null, RunRecord[]>, run: RunRecord): void {
  if (!byJob.get(run.jobId)?.push(run)) byJob.set(run.jobId, [run]);
}

/** Ended attempts, oldest first. Trimming waits for the list to grow by half, so it costs O(1). */
export class History {
  runs: RunRecord[] = [];
  awaited = new Set<RunRecord>();
  /** Made for the first query by job, so a site that makes none does not pay for it. */
  private byJob: Map<string | null, RunRecord[]> | null = null;
  private text = 0;
  private trimAt = RETENTION.job;

  constructor(private readonly jobExists: (id: string) => boolean) {}

  /** Roughly the bytes that it takes on disk. */
  get estimatedBytes(): number {
    return this.runs.length * RUN_BYTES + this.text;
  }

  add(run: RunRecord, awaited: boolean): void {
    this.runs.push(run);
    if (this.byJob) addTo(this.byJob, run);
    if (awaited) this.awaited.add(run);
    this.text += textOf(run);
    if (this.runs.length > this.trimAt || this.text > 2 * MAX_TEXT) this.trim();
  }

  addOlder(runs: readonly RunRecord[]): void {
    this.runs = [...runs, ...this.runs];
    this.trim();
  }

  find({ id, jobId, status, limit, offset = 0 }: RunQuery): RunRecord[] {
    const found: RunRecord[] = [];
    const runs = jobId === undefined ? this.runs : this.ofJob(jobId);
    for (let index = runs.length - 1; index >= 0 && found.length < offset + limit; index--) {
      const run = runs[index] as RunRecord;
      if (id !== undefined && run.id !== id) continue;
      if (status === undefined || run.status === status) found.push(run);
    }
    return found.slice(offset);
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
    const buckets = this.runs.map((run) => this.bucketOf(run));
    const counts = new Map<string | symbol, number>();
    for (const bucket of buckets) counts.set(bucket, (counts.get(bucket) ?? 0) + 1);
    const quota = jobQuota([...counts].flatMap(([key, n]) => (typeof key === 'string' ? n : [])));

    const kept: RunRecord[] = [];
    const awaited = new Set<RunRecord>();
    counts.clear();
    this.text = 0;
    for (let index = buckets.length - 1; index >= 0; index--) {
      const bucket = buckets[index] as string | symbol;
      const newer = counts.get(bucket) ?? 0;
      if (newer >= (FIXED_QUOTAS.get(bucket) ?? quota)) continue;
      counts.set(bucket, newer + 1);
      let run = this.runs[index] as RunRecord;
      if (this.text <= MAX_TEXT) this.text += textOf(run);
      else if (newer > 0) run = { ...run, output: '', error: run.error?.slice(0, 200) ?? null };
      kept.push(run);
      if (bucket === AWAITED) awaited.add(run);
    }
    this.runs = kept.reverse();
    this.awaited = awaited;
    this.byJob = null;
    this.trimAt = Math.max(RETENTION.job, kept.length * 1.5);
  }
}
