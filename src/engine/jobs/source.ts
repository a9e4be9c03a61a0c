import type { JobSettings } from '../../model/job.js';
import type { RunRecord, Trigger } from '../../model/run.js';
import type { Save } from '../../store/contract.js';
import type { JobProgress } from '../../store/job-state.js';
import type { EngineContext } from '../context.js';
import type { Claim, End, Exchanged, OpenClaim, Source } from '../source.js';
import { Agenda } from './agenda.js';
import type { Change, JobCache } from './cache.js';
import { afterEnd, claimOf, isOpen } from './claims.js';
import type { JobEntry } from './entry.js';
import { claim as claimNext } from './progress.js';
import { retirement } from './setup.js';

/** A save loses only if the job was changed in that moment. */
const SAVE_TRIES = 20;

/** What one round does to one job. */
interface JobRound {
  end: End<JobEntry> | null;
  /**
   * What the job may be claimed for: whatever it has due, after a trigger or since its work has
   * `begun`; or only the run that someone has `asked` for.
   */
  claims: 'due' | 'begun' | 'asked' | null;
  /** These are set anew each time that the job's update is computed. */
  accepted: boolean;
  claimed: Claim<JobEntry> | null;
  skipped: RunRecord[];
}

/** The jobs' slots as a source of work. A claim is an update that names the job's version. */
export class JobSource implements Source<JobEntry> {
  /** Jobs that some process has claimed. */
  readonly claimed = new Set<JobEntry>();
  private readonly agenda = new Agenda();
  /** Those of the agenda's jobs that have a run to go on with. */
  private readonly begun = new Agenda();
  /** Jobs to claim even with no trigger, such as for `runNow`, and what for. */
  private readonly asked = new Map<string, JobRound['claims']>();
  /** The jobs whose code may be running in this process, and what each was claimed for. */
  private readonly ours = new Map<string, JobRound['claims']>();
  private by: Trigger = 'api';
  private isTriggered = false;
  private isResuming = false;
  /** Jobs that a trigger started, whose end is being written. Each may have another slot due. */
  private readonly ending = new Set<string>();

  constructor(
    private readonly context: EngineContext,
    private readonly jobs: JobCache,
  ) {
    jobs.subscribe((entry) => {
      this.claimed[entry.record?.progress.owner ? 'add' : 'delete'](entry);
      this.plan(entry);
    });
  }

  get dueAt(): number {
    return this.agenda.nextAt;
  }

  get resumesAt(): number {
    return this.begun.nextAt;
  }

  /** Whether this process has the job's newest definition, and its code. */
  canRun({ action, record, matches, settings }: JobEntry): boolean {
    if (record === null || action === null || !matches) return false;
    if (this.context.traits.whyOnlySite(action, settings.isolate)) return false;
    const maker = record.setup.made?.owner;
    return (!maker || maker === this.context.me) && this.context.executor.canRun(action);
  }

  /** Starts the runs that someone has asked of this job, and no others. */
  ask(id: string): void {
    if (!this.asked.has(id)) this.asked.set(id, 'asked');
  }

  resume(): void {
    this.isResuming = true;
  }

  trigger(by: Trigger): void {
    this.by = by;
    this.isTriggered = true;
    // A job that is busy with a run that was asked for takes its due slot afterwards.
    for (const id of this.ours.keys()) this.ours.set(id, 'due');
  }

  cancelTrigger(): void {
    this.isTriggered = false;
    this.isResuming = false;
    this.ending.clear();
    this.asked.clear();
  }

  hasWork(): boolean {
    if (this.ending.size > 0 || this.asked.size > 0) return true;
    this.isTriggered &&= this.agenda.nextAt <= this.context.now();
    this.isResuming &&= this.begun.nextAt <= this.context.now();
    return this.isTriggered || this.isResuming;
  }

  ended({ stored: { id, record } }: Claim<JobEntry>): void {
    const claimedFor = this.ours.get(id);
    if (claimedFor === 'due') this.ending.add(id);
    // The slots that a retry or a suspended run has kept waiting follow it.
    else if (claimedFor === 'begun') this.asked.set(id, 'begun');
    else if (record?.progress.replay) this.ask(id);
  }

  async exchange(ends: readonly End<JobEntry>[], limit: number): Promise<Exchanged<JobEntry>> {
    const now = this.context.now();
    const rounds = this.roundsFor(ends, limit, now);
    const update = (entry: JobEntry) => this.change(entry, rounds.get(entry.id) as JobRound, now);
    const result: Exchanged<JobEntry> = { accepted: [], claimed: [], skipped: [] };
    try {
      await this.jobs.update([...rounds.keys()], update, false);
      for (const end of ends) {
        const round = rounds.get(end.claim.stored.id);
        result.accepted.push(round?.end === end && round.accepted);
      }
      for (const [id, round] of rounds) this.conclude(id, round, result);
      return result;
    } finally {
      for (const id of rounds.keys()) this.plan(this.jobs.get(id));
    }
  }

  async save(claim: Claim<JobEntry>, saves: readonly Save[]): Promise<boolean> {
    const { store, poller } = this.context;
    const jobId = claim.stored.id;
    for (let tries = 1; tries <= SAVE_TRIES; tries++) {
      const record = this.jobs.get(jobId)?.record;
      if (!record || !isOpen(record.progress, claim)) return false;
      const fence = { of: 'job', id: claim.id, jobId, version: record.version } as const;
      if (await store.save(fence, saves)) return true;
      if (tries > 1) poller.distrust();
      await poller.poll();
    }
    throw new Error(`it refused ${SAVE_TRIES} saves of job "${jobId}" in a row`);
  }

  policy({ stored }: Claim<JobEntry>): JobSettings {
    return stored.settings;
  }

  standing(claim: Claim<JobEntry>) {
    const progress = this.jobs.get(claim.stored.id)?.record?.progress;
    if (!isOpen(progress, claim)) return 'lost';
    return progress.run?.cancelling ? 'cancelling' : 'held';
  }

  openClaims(): OpenClaim<JobEntry>[] {
    return Array.from(this.claimed, (entry) => {
      const { record, action } = entry;
      const progress = record?.progress as JobProgress;
      const isKnown = action !== null || record?.setup.removed || record?.setup.renamedTo;
      const cancelling = progress.run?.cancelling === true;
      const read = async () => (isKnown ? claimOf(entry, progress) : null);
      return { id: entry.id, owner: progress.owner as string, cancelling, read };
    });
  }

  private plan(entry: JobEntry | undefined): void {
    if (entry === undefined) return;
    const isFree = !this.ours.has(entry.id) && this.canRun(entry);
    const dueAt = isFree ? entry.dueAt : Infinity;
    const { run, replay } = entry.record?.progress ?? {};
    this.agenda.plan(entry, dueAt);
    this.begun.plan(entry, run || replay ? dueAt : Infinity);
  }

  private roundsFor(
    ends: readonly End<JobEntry>[],
    limit: number,
    now: number,
  ): Map<string, JobRound> {
    const rounds = new Map<string, JobRound>();
    for (const end of ends) rounds.set(end.claim.stored.id, newRound(end, null));
    this.isTriggered ||= this.ending.size > 0;
    let room = limit;
    for (const [id, claims] of this.asked) {
      if (room === 0 || rounds.has(id)) break;
      this.asked.delete(id);
      if (this.ours.has(id)) continue;
      rounds.set(id, newRound(null, claims));
      room--;
    }
    const agenda = this.isTriggered ? this.agenda : this.begun;
    while (room > 0 && (this.isTriggered || this.isResuming)) {
      const entry = agenda.take(now);
      if (entry === undefined) break;
      if (rounds.has(entry.id) || this.ours.has(entry.id)) continue;
      const wasInterrupted = (entry.record?.progress.run?.interruptions ?? 0) > 0;
      if (wasInterrupted && room < limit) agenda.putBack(entry);
      else rounds.set(entry.id, newRound(null, this.isTriggered ? 'due' : 'begun'));
      room = wasInterrupted ? 0 : room - 1;
    }
    // Once no other job is waiting, a backlog's next slot is claimed in the write that ends the last.
    for (const [id, round] of rounds) {
      if (room === 0 || round.end?.type !== 'finish' || round.end.outcome.crashed) continue;
      if (this.ours.get(id) !== 'due') continue;
      round.claims = 'due';
      room--;
    }
    return rounds;
  }

  private change(entry: JobEntry, round: JobRound, now: number): Change | null {
    const { record } = entry;
    const ended = record && round.end && afterEnd(entry, record, round.end);
    const progress = ended?.progress ?? record?.progress;
    const run = progress?.run;
    const isAsked = run ? run.asked || run.repeat || run.resumes : progress?.replay;
    const mayClaim = round.claims === 'asked' ? isAsked : round.claims !== null;
    const by = round.claims === 'begun' ? 'timer' : this.by;
    const isDue = progress && mayClaim && entry.dueAtWith(progress) <= now && this.canRun(entry);
    const next = isDue ? claimNext(entry, progress, this.context.me, by, now) : null;
    const state = next ?? ended;
    round.accepted = !!ended;
    round.claimed = next?.progress.owner ? claimOf(entry, next.progress, ended) : null;
    round.skipped = next?.runs ?? [];
    if (!record || !state) return null;

    const runs = ended && next ? ended.runs.concat(next.runs) : state.runs;
    const setup = ended?.setup;
    const hasNoSaves = round.end?.outcome?.mayHaveSaves === false && !!ended;
    if (!entry.isOver(state.progress, setup))
      return { setup, progress: state.progress, runs, hasNoSaves };
    // A job that was removed, or has no slot left, goes with its last run.
    return { ...retirement({ setup: setup ?? record.setup, progress: state.progress }), runs };
  }

  private conclude(id: string, round: JobRound, result: Exchanged<JobEntry>): void {
    const { end, claimed, skipped } = round;
    if (skipped.length > 0) result.skipped.push(...skipped);
    if (end && this.ending.delete(id)) this.isTriggered = true;
    if (claimed) {
      result.claimed.push(claimed);
      this.ours.set(id, round.claims);
    } else if (end && end.type !== 'overrun' && end.claim.owner === this.context.me) {
      this.ours.delete(id);
    }
  }
}

function newRound(end: JobRound['end'], claims: JobRound['claims']): JobRound {
  return { end, claims, accepted: false, claimed: null, skipped: [] };
}
