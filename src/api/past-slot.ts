// Which past slots `runNow` may run again.
import { types } from 'node:util';
import type { Engine } from '../engine/engine.js';
import type { JobEntry } from '../engine/jobs/entry.js';
import { hasSlot } from '../engine/jobs/failed-slots.js';
import { idAt, repeatOf } from '../engine/jobs/progress.js';
import { refusal } from '../model/refusal.js';
import type { JobRecord } from '../store/contract.js';
import type { OpenRun } from '../store/job-state.js';
import { slotText } from './slot-text.js';

const conflict = (message: string) => refusal('conflict', message);

interface PastSlot {
  at: number;
  /** History has the slot, which may be of a schedule that has changed since. */
  hasRun: boolean;
}

export async function pastSlot(
  engine: Engine,
  jobId: string,
  slot: unknown,
): Promise<PastSlot | null> {
  if (slot === undefined) return null;
  const at = types.isDate(slot) ? slot.getTime() : Number.NaN;
  if (Number.isNaN(at)) throw new TypeError('"slot" must be a valid Date');
  await engine.refresh();
  const entry = engine.jobs.get(jobId);
  const then = entry ? idAt(entry, at) : jobId;
  const runs = await engine.store.runs({ id: `${then}@${at}`, jobId: then, limit: 1 });
  return { at, hasRun: runs.length > 0 };
}

/** The run for that slot. Throws a refusal if the job had no such slot, or will run it anyway. */
export function slotRun(entry: JobEntry, { at, hasRun }: PastSlot, now: number): OpenRun {
  const { id, schedule, settings, enabled } = entry;
  const { setup, progress } = entry.record as JobRecord;
  const inWords = (time: number) => slotText(time, entry);
  if (progress.run?.scheduledAt === at) return progress.run;
  if (progress.run) throw conflict(`Job "${id}" has a run waiting. Run or cancel that first`);
  if (at > now) throw conflict(`The slot ${inWords(at)} of job "${id}" has not come yet`);
  const nearest = schedule.last(at);
  if (nearest !== at && !hasRun && !hasSlot(setup.failedSlots, at)) {
    const hint = nearest === undefined ? '' : `. The one before that is ${inWords(nearest)}`;
    throw conflict(`Job "${id}" has no slot at ${inWords(at)}${hint}`);
  }
  const isOwed = settings.catchUp === 'all' || at === schedule.last(now);
  if (enabled && at > progress.cursor && isOwed) {
    throw conflict(
      `The slot ${inWords(at)} of job "${id}" is still due, and runs at the next trigger`,
    );
  }
  return repeatOf(entry, at);
}
