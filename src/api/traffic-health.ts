import type { Engine } from '../engine/engine.js';
import type { Problem } from '../model/problem.js';
import type { RunRecord } from '../model/run.js';
import { MINUTE } from '../schedule/civil.js';
import { periodInWords } from '../schedule/duration.js';
import { MORE_TRIGGERS, roughly } from './delay.js';
import type { JobList } from './job-list.js';

/** Traffic is judged on this many of the latest runs, and for a job on 3 to 21 of its own. */
const SAMPLE = 500;

/** Warns of the jobs whose usual wait for a trigger is longer than their period. */
export async function trafficProblems(engine: Engine, list: JobList): Promise<Problem[]> {
  const { paused, resumedAt = -Infinity } = engine.poller.settings;
  if (paused) return [];
  const runs = await engine.store.runs({ limit: SAMPLE });
  const busy = busySpans(runs);
  const waits = new Map<string, number[]>();
  // A slot that waited for the job's own sleep or retry could not have started before that was over.
  const heldUntil = new Map<string | null, number>();
  for (const {
    jobId,
    attempt,
    trigger,
    startedAt,
    endedAt,
    caughtUp,
    ...run
  } of runs.toReversed()) {
    const dueAt = Math.max(run.dueAt, heldUntil.get(jobId) ?? -Infinity);
    if (attempt > 1) heldUntil.set(jobId, endedAt);
    if (jobId === null || attempt > 1 || trigger === 'manual' || dueAt <= resumedAt) continue;
    const sample = waits.get(jobId) ?? [];
    waits.set(jobId, sample);
    if (sample.push(caughtUp || attempt === 0 ? idleIn(busy, dueAt, startedAt) : 0) > 21)
      sample.shift();
  }
  return [...waits].flatMap(([jobId, sample]): Problem[] => {
    if (sample.length < 3) return [];
    const median = sample.sort((a, b) => a - b)[sample.length >> 1] as number;
    const entry = engine.jobs.get(jobId);
    if (median < MINUTE || !entry?.enabled || !list.shows(entry)) return [];
    const next = entry.schedule.next(engine.now());
    const after = next && entry.schedule.next(next);
    if (!next || !after || median < after - next) return [];
    const message = `Job "${jobId}" is due every ${periodInWords(after - next)}, median ${roughly(median)} late: traffic is too thin for its schedule. ${MORE_TRIGGERS}`;
    return [{ level: 'warning', kind: 'traffic', jobId, message }];
  });
}

type Span = { from: number; to: number };

/** When something was running. Only spans of a second or more can explain any lateness. */
function busySpans(runs: readonly RunRecord[]): Span[] {
  const spans: Span[] = [];
  for (const { startedAt, endedAt } of runs.toSorted((a, b) => a.startedAt - b.startedAt)) {
    const last = spans.at(-1);
    if (last && startedAt <= last.to + 1000) last.to = Math.max(last.to, endedAt);
    else spans.push({ from: startedAt, to: endedAt });
  }
  return spans.filter(({ from, to }) => to - from >= 1000);
}

/** The part of a wait in which nothing ran, so that more triggers would have helped. */
function idleIn(busy: readonly Span[], start: number, end: number): number {
  const overlap = ({ from, to }: Span) => Math.max(0, Math.min(to, end) - Math.max(from, start));
  return busy.reduce((idle, span) => idle - overlap(span), end - start);
}
