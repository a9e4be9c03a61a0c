import type { Problem } from '../../model/problem.js';
import type { Change } from '../mirror.js';
import type { Shared } from '../shared.js';
import { DIED } from '../verdict.js';
import type { JobEntry } from './entry.js';
import { changeOf } from './lane.js';
import { rewind } from './setups.js';
import { finish, unclaim } from './slots.js';

const CLOCK_REPORTED_MS = 24 * 3600_000;

/** Mends what dead processes and wrong clocks have left in the jobs that this process knows. */
export class Upkeep {
  /** Jobs that depend on some member's being alive. */
  private readonly owned = new Set<JobEntry>();
  private readonly unchecked = new Set<JobEntry>();
  /** Jobs whose schedule could not be compiled, perhaps only while a deploy replaced our files. */
  private readonly faulty = new Set<JobEntry>();
  private latest = -Infinity;
  private clockReport: { at: number; problem: Problem } | null = null;

  constructor(
    private readonly shared: Shared,
    private readonly changed: (entry: JobEntry) => void,
  ) {}

  get isSettled(): boolean {
    return this.owned.size === 0 && this.faulty.size === 0;
  }

  note(entry: JobEntry): void {
    const { record } = entry;
    if (record?.progress.owner || record?.setup.made?.owner) this.owned.add(entry);
    else this.owned.delete(entry);
    if (record) this.unchecked.add(entry);
    else this.unchecked.delete(entry);
    if (record && entry.fault) this.faulty.add(entry);
    else this.faulty.delete(entry);
  }

  problems(): Problem[] {
    const report = this.clockReport;
    return report && performance.now() - report.at < CLOCK_REPORTED_MS ? [report.problem] : [];
  }

  async mend(): Promise<void> {
    const { mirror, now } = this.shared;
    for (const entry of this.owned) await this.rescue(entry);
    for (const entry of this.faulty) {
      entry.forgetSchedule();
      this.changed(entry);
    }

    const wentBack = now() < this.latest;
    this.latest = now();
    const ids = [...(wentBack ? mirror.entries.values() : this.unchecked)]
      .filter((entry) => this.tidied(entry) !== null)
      .map(({ id }) => id);
    await mirror.changeAll(ids, (entry) => this.tidied(entry));
    this.unchecked.clear();
  }

  private async rescue(entry: JobEntry): Promise<void> {
    const { mirror, me, reporter, now } = this.shared;
    const owner = entry.record?.progress.owner;
    const maker = entry.record?.setup.made?.owner;
    if (!owner && !maker) this.owned.delete(entry);
    const makerDied = !!maker && maker !== me && !(await mirror.isAlive(maker));
    // A claim of our own that nothing is running is one whose confirmation was lost.
    const ownerDied = !!owner && (owner === me ? !entry.busy : !(await mirror.isAlive(owner)));
    if (!makerDied && !(ownerDied && entry.action)) return;

    const rescued = ({ record, busy }: JobEntry): Change | null => {
      if (record === null || record.progress.owner !== owner || (owner === me && busy)) return null;
      const { owner: _, ...progress } = record.progress;
      const ran = owner !== me && progress.run?.startedAt;
      const step = ran ? finish(entry, progress, DIED, false, now()) : unclaim(progress);
      if (makerDied && record.setup.made?.owner === maker) return { remove: true, runs: step.runs };
      return ownerDied ? changeOf(entry, step) : null;
    };
    const change = await mirror.change(entry.id, rescued, false);
    for (const run of change?.runs ?? []) reporter.run(run);
  }

  private tidied(entry: JobEntry): Change | null {
    const { record } = entry;
    if (record === null || entry.action === null) return null;
    const rewound = rewind(record, this.shared.now());
    if (rewound === null) return entry.isOver(record.progress) ? { remove: true } : null;
    if (record.progress.owner) return null;
    const ahead = new Date(record.progress.cursor).toISOString();
    const problem: Problem = {
      level: 'warning',
      kind: 'clock',
      jobId: entry.id,
      message: `Job "${entry.id}" had reached ${ahead}, which is in the future, so the clock was wrong then or is now. It resumes from now.`,
    };
    this.clockReport = { at: performance.now(), problem };
    this.shared.reporter.problem(problem, 'clock');
    return rewound;
  }
}
