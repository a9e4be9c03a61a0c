// The edits that would do to a job what `disable` does.
import type { JobSettings } from '../../model/job.js';
import { DAY, HOUR, MINUTE } from '../../schedule/civil.js';
import { durationInWords } from '../../schedule/duration.js';
import type { Schedule, ScheduleSpec } from '../../schedule/types.js';
import type { Declaration } from '../../store/job-state.js';
import { compilePlan } from './plans.js';

/** The most that lies between two first Mondays of a month, with a day for a change of the clocks. */
const LONGEST_GAP = 36 * DAY;
/** It takes in the leap years. */
const LOOK_AHEAD = 9 * 366 * DAY;

export interface StoppingEdit {
  key: keyof JobSettings;
  /** What the setting must be instead, as the start of a sentence. */
  rule: string;
}

/** Those of the edited settings that could keep the job from running as its definition wants. */
export function stoppingEdits(
  declared: Declaration,
  edits: Partial<JobSettings>,
  now: number,
): StoppingEdit[] {
  const defined = declared.settings;
  const shortest = Math.min(defined.timeout, MINUTE);
  // No slot runs while a retry is pending.
  const longest = Math.max(defined.retryDelay, HOUR);
  const { catchUp, timeout = shortest, retryDelay = 0 } = edits;
  const rules = {
    schedule: scheduleRule(declared, edits, now),
    catchUp: catchUp === 'skip' && defined.catchUp !== 'skip' && 'missed slots cannot be skipped',
    timeout: timeout < shortest && `its timeout must be at least ${durationInWords(shortest)}`,
    retryDelay: retryDelay > longest && `a retry may wait at most ${durationInWords(longest)}`,
  };
  return Object.entries(rules).flatMap(([key, rule]) =>
    rule ? { key: key as keyof JobSettings, rule } : [],
  );
}

function scheduleRule(
  { settings, siteZone }: Declaration,
  edits: Partial<JobSettings>,
  now: number,
): string | false {
  if (edits.schedule === undefined && edits.timezone === undefined) return false;
  const compile = ({ schedule, timezone }: JobSettings) =>
    compilePlan({ schedule, timezone: timezone ?? siteZone, anchor: now });
  const defined = compile(settings);
  if (defined.next(now) === undefined) return false;
  if (edits.schedule && hasEnd(edits.schedule) && !hasEnd(settings.schedule)) {
    return 'its schedule cannot have a last slot';
  }
  const until = defined.last(now + LOOK_AHEAD) ?? now;
  const gap = Math.max(LONGEST_GAP, longestGap(defined, now, until) + DAY);
  const edited = compile({ ...settings, ...edits });
  const rule = `it must run at least every ${Math.floor(gap / DAY)} days`;
  return longestGap(edited, now, until) > gap && rule;
}

function hasEnd(spec: ScheduleSpec): boolean {
  if (typeof spec === 'string') return false;
  if ('at' in spec || spec.end !== undefined || spec.count !== undefined) return true;
  return 'rrule' in spec && /\b(UNTIL|COUNT)=/.test(spec.rrule);
}

/** The longest time with no slot from `from` on, if that is over a month. It walks in such strides. */
function longestGap(schedule: Schedule, from: number, until: number): number {
  let longest = 0;
  let at = from;
  do {
    const next = schedule.next(at) ?? Infinity;
    if (next === Infinity) return at === from ? Infinity : Math.max(longest, until - at);
    longest = Math.max(longest, next - at);
    at = Math.max(next, schedule.last(at + LONGEST_GAP) ?? next);
  } while (at < until);
  return longest;
}
