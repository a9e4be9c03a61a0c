import { setImmediate } from 'node:timers/promises';
import type { Engine } from '../engine/engine.js';
import type { JobEntry } from '../engine/jobs/entry.js';
import { summarize } from '../engine/jobs/failed-slots.js';
import { failureOf, hasFailed } from '../engine/jobs/progress.js';
import { MAX_INTERRUPTIONS } from '../engine/outcome.js';
import type { Problem } from '../model/problem.js';
import { MINUTE } from '../schedule/civil.js';
import type { JobRecord } from '../store/contract.js';
import { type Delay, isPutOffTooLong, OVERDUE_MS, overrunAdvice, roughly } from './delay.js';
import { slotText } from './slot-text.js';

/** Visitors are served after this many jobs have been judged. */
const SLICE = 2000;
const MAX_SKIPS = 3;

/** What is wrong with a job, in words that follow its name. */
type Finding = [kind: Problem['kind'], text: string];

export async function jobProblems(
  engine: Engine,
  entries: readonly JobEntry[],
  delay: Delay,
): Promise<Problem[]> {
  const problems: Problem[] = [];
  function report(jobId: string, finding: Finding | null): void {
    if (finding === null) return;
    const [kind, text] = finding;
    problems.push({ level: 'error', kind, jobId, message: `Job "${jobId}" ${text}` });
  }
  for (const [index, entry] of entries.entries()) {
    if (index % SLICE === SLICE - 1) await setImmediate();
    const { id, record, enabled } = entry;
    if (record === null) continue;
    report(id, failing(entry, record));
    if (enabled) report(id, notRunning(engine, entry, delay));
  }
  return problems;
}

/** What has gone wrong in its runs. Failed slots are owed even by a job that is disabled. */
function failing(entry: JobEntry, record: JobRecord): Finding | null {
  const { enabled } = entry;
  const { progress, lastRun, setup } = record;
  const start = enabled ? failureOf(record) : null;
  // The job keeps only the start of the text, and the run has all of it.
  const failure = start && lastRun?.error?.startsWith(start) ? lastRun.error : start;
  if (enabled && progress.owner && !progress.run?.startedAt && lastRun) {
    return ['failing', overrunAdvice(lastRun.error, 'job')];
  }
  if (setup.failedSlots) {
    const { count, first, last } = summarize(setup.failedSlots);
    const [from, to] = [first, last].map((slot) => slotText(slot, entry));
    const slots =
      count === 1 ? `a failed slot, ${from}` : `${count} failed slots, from ${from} to ${to}`;
    const reason = failure === null ? '' : ` Its last error: ${failure}`;
    const advice = `Retry or dismiss ${count === 1 ? 'it' : 'them'} on the job's admin page, or with "visitcron retry" or "visitcron dismiss".`;
    return ['failing', `has ${slots}. ${advice}${reason}`];
  }
  if (enabled && (progress.crashes ?? 0) >= MAX_INTERRUPTIONS) {
    return [
      'crashed',
      `was interrupted ${progress.crashes} times in a row: its process ended during the run. It waits longer after each. Make it shorter or lighter, or set isolate.`,
    ];
  }
  // A run that asks for more time at every attempt never fails, so nothing else would tell of it.
  if (enabled && progress.run && lastRun && isPutOffTooLong(lastRun))
    return ['failing', `has been put off again and again for over a day: ${lastRun.error}`];
  if (failure === null) return null;
  if (progress.failedAt !== undefined && lastRun && lastRun.scheduledAt < progress.failedAt)
    return ['failing', `failed for its slot ${slotText(progress.failedAt, entry)}: ${failure}`];
  const isLast = hasFailed(lastRun) && !lastRun?.putOff;
  return [
    'failing',
    `${isLast ? 'failed on its last run' : 'has not succeeded since this'}: ${failure}`,
  ];
}

/** What keeps it from running. */
function notRunning(engine: Engine, entry: JobEntry, delay: Delay): Finding | null {
  const { progress, lastRun, setup } = entry.record as JobRecord;
  const { action, dueAt, settings } = entry;
  if (entry.fault) return ['definition', `cannot be scheduled here: ${entry.fault}`];
  // The definitions report a declared job's missing handler themselves, with its file and line.
  if (action?.type === 'missing') return null;
  if (setup.made && action?.type === 'handler' && engine.options.executes()) {
    const isKnown =
      engine.executor.canRun(action) || engine.traits.site.handlers.includes(action.name);
    if (!isKnown)
      return ['handler', `needs the handler "${action.name}". Add it to the handlers option.`];
  }
  if ((progress.skips ?? 0) >= MAX_SKIPS) {
    // A slot that was too late has had no attempt.
    const why = lastRun?.attempt
      ? 'a middleware given to use() did not call next().'
      : `it could not start within five minutes. ${delay.cause}`;
    return ['skipped', `was skipped ${progress.skips} times in a row, as ${why}`];
  }
  // What an owner has asked for is due at once, so the job's own next slot tells how late it is.
  const isAsked = progress.replay || progress.run?.asked || progress.run?.repeat;
  const own = isAsked ? entry.dueAtWith({ ...progress, run: undefined, replay: undefined }) : dueAt;
  const late = delay.of(delay.isDead(progress.owner) ? progress.run?.startedAt || own : own);
  if (late <= OVERDUE_MS) return null;
  const isRecent = lastRun !== null && engine.now() - lastRun.endedAt < MINUTE;
  if (isRecent && lastRun.caughtUp && settings.catchUp === 'all') return null;
  const why = action && engine.traits.whyOnlySite(action, settings.isolate);
  const caveat = why ? ` The CLI needs visitcron.config.js to run it, as ${why}.` : '';
  return ['overdue', `is overdue by ${roughly(late)}. ${delay.cause}${caveat}`];
}
