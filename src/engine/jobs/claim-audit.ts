import type { JobCache } from './cache.js';
import type { JobEntry } from './entry.js';

const FIRST_AUDIT_MS = 5000;
/** Each further audit of one claim comes when it is this many times as old. */
const SPACING = 4;

/** Tells one claim of a job from its others. */
function claimKey({ record }: JobEntry): string {
  const { owner, run } = record?.progress ?? {};
  return `${owner} ${run?.id} ${run?.attempt}`;
}

/**
 * Checks that other processes' long claims are still in the store. If a database failover loses a
 * claim that this process has read, no poll says so, and the job would seem to run for ever.
 */
export class ClaimAudit {
  /** The times are on the clock of `performance.now()`. */
  private seen = new Map<string, { key: string; since: number; auditAt: number }>();

  constructor(
    private readonly jobs: JobCache,
    private readonly me: string,
  ) {}

  /** `claimed` are the jobs that some process holds, as far as this one knows. */
  async check(claimed: Iterable<JobEntry>): Promise<void> {
    const now = performance.now();
    const before = this.seen;
    const due: string[] = [];
    this.seen = new Map();
    for (const entry of claimed) {
      if (entry.record?.progress.owner === this.me) continue;
      const key = claimKey(entry);
      const known = before.get(entry.id);
      const claim = known?.key === key ? known : { key, since: now, auditAt: now + FIRST_AUDIT_MS };
      this.seen.set(entry.id, claim);
      if (now < claim.auditAt) continue;
      claim.auditAt = claim.since + SPACING * (now - claim.since);
      due.push(entry.id);
    }
    // An update that changes nothing loses if our copy is wrong, and the cache then reads it anew.
    await this.jobs.updateAll(due, (entry) =>
      entry.record && claimKey(entry) === this.seen.get(entry.id)?.key
        ? { progress: entry.record.progress }
        : null,
    );
  }
}
