import type { FailedSlots } from '../../store/job-state.js';

// A set of slots, kept as evenly spaced ranges so that a year of failed minutes is one entry. It
// does not depend on the job's schedule, which may change while slots are in it.

type Range = FailedSlots['ranges'][number];

/** Past this many ranges, the oldest slots are only counted. */
const MAX_RANGES = 1000;

const lastOf = ([first, step, count]: Range) => first + step * (count - 1);

function rangeWith(failed: FailedSlots | undefined, slot: number): Range | undefined {
  return failed?.ranges.find(
    (range) => slot >= range[0] && slot <= lastOf(range) && (slot - range[0]) % range[1] === 0,
  );
}

export function hasSlot(failed: FailedSlots | undefined, slot: number): boolean {
  return rangeWith(failed, slot) !== undefined;
}

/** `succeededAt` is the job's last success, which a later run of its oldest failed slot is told. */
export function withSlot(
  failed: FailedSlots | undefined,
  slot: number,
  succeededAt: number | undefined,
): FailedSlots {
  if (failed === undefined) return { ranges: [[slot, 1, 1]], since: slot, succeededAt };
  return hasSlot(failed, slot) ? failed : compact(failed, [...failed.ranges, [slot, 1, 1]]);
}

/** Undefined once no slot is left. */
export function withoutSlot(failed: FailedSlots | undefined, slot: number) {
  const found = rangeWith(failed, slot);
  if (failed === undefined || found === undefined) return failed;
  const [first, step, count] = found;
  const before = (slot - first) / step;
  const parts: Range[] = [
    [first, step, before],
    [slot + step, step, count - before - 1],
  ];
  const ranges = failed.ranges.flatMap((range) => (range === found ? parts : [range]));
  const rest = compact(failed, ranges);
  return rest.ranges.length > 0 || rest.unlisted ? rest : undefined;
}

/** The slots of both sets, each once. */
export function union(earlier: FailedSlots | undefined, later: FailedSlots | undefined) {
  if (earlier === undefined || later === undefined) return earlier ?? later;
  const extra = earlier.ranges.flatMap((range): Range[] => {
    if (lastOf(range) < later.since) return [range];
    const slots = Array.from({ length: range[2] }, (_, index) => range[0] + index * range[1]);
    return slots.filter((slot) => !hasSlot(later, slot)).map((slot) => [slot, 1, 1]);
  });
  const unlisted = earlier.unlisted ?? later.unlisted;
  return compact({ ...earlier, unlisted }, [...extra, ...later.ranges]);
}

/** The first slot after this time, or Infinity. */
export function slotAfter(failed: FailedSlots | undefined, time: number): number {
  const candidates = (failed?.ranges ?? []).map((range) => {
    const [first, step] = range;
    if (time >= lastOf(range)) return Infinity;
    return time < first ? first : first + step * (Math.floor((time - first) / step) + 1);
  });
  return Math.min(...candidates);
}

/** The last success before `slot`, given the schedule's slot before any time. It may be earlier. */
export function successBefore(
  failed: FailedSlots,
  slot: number,
  slotBefore: (time: number) => number | undefined,
): number | undefined {
  for (let earlier = slotBefore(slot); earlier !== undefined && earlier >= failed.since; ) {
    const range = rangeWith(failed, earlier);
    if (range === undefined) return earlier;
    earlier = slotBefore(range[0]);
  }
  return failed.succeededAt !== undefined && failed.succeededAt < slot
    ? failed.succeededAt
    : undefined;
}

export function summarize({ ranges, unlisted }: FailedSlots) {
  const all = unlisted ? [unlisted] : [];
  for (const range of ranges) all.push({ count: range[2], first: range[0], last: lastOf(range) });
  return {
    count: all.reduce((sum, { count }) => sum + count, 0),
    first: Math.min(...all.map(({ first }) => first)),
    last: Math.max(...all.map(({ last }) => last)),
  };
}

function compact(failed: FailedSlots, given: Range[]): FailedSlots {
  const ranges: Range[] = [];
  for (const range of given.filter(([, , count]) => count > 0)) {
    const previous = ranges.at(-1);
    const gap = previous ? range[0] - lastOf(previous) : 0;
    const fits = ([, step, count]: Range) => count === 1 || step === gap;
    if (previous && gap > 0 && fits(previous) && fits(range)) {
      ranges[ranges.length - 1] = [previous[0], gap, previous[2] + range[2]];
    } else ranges.push(range);
  }
  if (ranges.length <= MAX_RANGES) return { ...failed, ranges };
  const oldest = ranges.splice(0, ranges.length - MAX_RANGES);
  return { ...failed, ranges, unlisted: summarize({ ...failed, ranges: oldest }) };
}
