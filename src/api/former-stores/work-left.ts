import { join } from 'node:path';
import { isEnabled, scheduleOf } from '../../engine/jobs/plans.js';
import type { JobRecord } from '../../store/contract.js';
import { lastUsed } from '../../store/file/location.js';
import { namesIn } from '../../store/file/names.js';
import { readLedger } from '../../store/file/peek.js';

interface Contents {
  usedAt: number;
  jobs: JobRecord[];
  tasks: number;
  paused: boolean;
}

/** Says what would be lost with a store. Each is read only once while it stays unchanged. */
export class WorkLeft {
  private readonly known = new Map<string, Contents>();

  /** Such as "2 jobs, 1 task", or null for nothing. */
  async in(dir: string, now: number): Promise<string | null> {
    const { jobs, tasks, paused } = await this.read(dir);
    const documents = ['pickup', 'pickup/.taking'].flatMap((name) => namesIn(join(dir, name)));
    const counts = {
      job: jobs.filter((job) => hasState(job, now)).length,
      task: tasks + documents.filter((name) => name.endsWith('.xml')).length,
    };
    const parts = Object.entries(counts).flatMap(([noun, count]) =>
      count === 0 ? [] : `${count} ${noun}${count === 1 ? '' : 's'}`,
    );
    return [...parts, ...(paused ? ['a pause'] : [])].join(', ') || null;
  }

  private async read(dir: string): Promise<Contents> {
    const usedAt = lastUsed(dir);
    const known = this.known.get(dir);
    if (known?.usedAt === usedAt) return known;
    const { jobs, tasks, settings } = await readLedger(dir);
    const paused = settings.paused === true;
    const contents = { usedAt, jobs: [...jobs.values()], tasks: tasks.size, paused };
    this.known.set(dir, contents);
    return contents;
  }
}

/** False for a job that the definitions would bring back just as it is. */
function hasState({ setup, progress, lastRun }: JobRecord, now: number): boolean {
  if (setup.made) return setup.made.owner === null;
  if (setup.override || setup.toggle !== null || progress.run || lastRun) return true;
  return isEnabled(setup) && (scheduleOf(setup).next(progress.cursor) ?? Infinity) <= now;
}
