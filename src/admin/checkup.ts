import type { Cron, Problem, Status } from '../index.js';

/** With more jobs than this, a finding is kept for a millisecond for each job, up to the limit. */
const MANY_JOBS = 500;
const KEEP_MS = 10_000;

export interface Finding {
  /** Errors first. */
  problems: Problem[];
  errors: number;
  byKind: Map<string, Problem[]>;
}

/** The site's health, sorted for reading. It looks at every job, so a large site's is kept a while. */
export class Checkup {
  private kept: { finding: Promise<Finding>; until: number } | null = null;

  constructor(private readonly cron: Cron) {}

  get({ jobs }: Status): Promise<Finding> {
    const now = performance.now();
    if (!this.kept || jobs <= MANY_JOBS || now > this.kept.until) {
      this.kept = { finding: this.find(), until: now + Math.min(jobs, KEEP_MS) };
    }
    return this.kept.finding;
  }

  forget(): void {
    this.kept = null;
  }

  private async find(): Promise<Finding> {
    // Every page has a banner for a pause.
    const found = (await this.cron.health()).problems.filter(({ kind }) => kind !== 'paused');
    const errors = found.filter(({ level }) => level === 'error');
    const problems = errors.concat(found.filter(({ level }) => level !== 'error'));
    const byKind = new Map<string, Problem[]>();
    for (const problem of problems) {
      if (!byKind.get(problem.kind)?.push(problem)) byKind.set(problem.kind, [problem]);
    }
    return { problems, errors: errors.length, byKind };
  }
}
