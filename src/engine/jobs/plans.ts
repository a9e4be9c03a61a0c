import type { JobSettings } from '../../model/job.js';
import { compileSchedule } from '../../schedule/compile.js';
import type { Schedule } from '../../schedule/types.js';
import type { JobSetup, Plan } from '../../store/job-state.js';

export function settingsOf({ declared, override }: JobSetup): JobSettings {
  return override ? { ...declared.settings, ...override.settings } : declared.settings;
}

export function withoutArgs(settings: JobSettings): JobSettings {
  if (settings.args === undefined) return settings;
  const { args: _, ...rest } = settings;
  return rest;
}

export function isEnabled({ declared, toggle }: JobSetup): boolean {
  return !declared.switchedOff && (toggle ?? declared.enabled);
}

export function compilePlan({ schedule, timezone, anchor }: Plan): Schedule {
  return compileSchedule(schedule, timezone, anchor);
}

/** The slots that earlier plans are still owed, then those of the present one. */
export function scheduleOf({ plan, owed }: JobSetup): Schedule {
  const schedule = owed.reduceRight(
    (later, earlier) => joined(compilePlan(earlier), earlier.until, later),
    compilePlan(plan),
  );
  // Each run asks several times for the slot after the job's cursor.
  let asked: number | undefined;
  let answer: number | undefined;
  return {
    next(after) {
      if (after !== asked) answer = schedule.next(after);
      asked = after;
      return answer;
    },
    last: (upTo) => schedule.last(upTo),
  };
}

function joined(earlier: Schedule, until: number, later: Schedule): Schedule {
  return {
    next(after) {
      const slot = after < until ? earlier.next(after) : undefined;
      return slot !== undefined && slot <= until ? slot : later.next(Math.max(after, until));
    },
    last(upTo) {
      const slot = upTo > until ? later.last(upTo) : undefined;
      return slot !== undefined && slot > until ? slot : earlier.last(Math.min(upTo, until));
    },
  };
}
