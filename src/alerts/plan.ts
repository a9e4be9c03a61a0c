import type { Alert, AlertState, ToldProblem } from '../model/alert.js';
import type { Problem } from '../model/problem.js';
import { HOUR } from '../schedule/civil.js';

/** More than this many at once become one message, which names this many. */
const FEW = 3;
/** Every poll of the store reads the state, so further problems of a kind are only counted. */
const MAX_OPEN_OF_KIND = 25;
const MAX_ENDED = 100;
const KEPT_CHARACTERS = 200;
/** A problem that is back within this time of its end is flapping. */
const SOON_MS = 6 * HOUR;
const LONGEST_HOLD_MS = 24 * HOUR;
/** The allowance of messages, and how fast it comes back. With it, no hour has over twenty. */
const BURST = 9;
const REFILL_MS = HOUR / 10;

export const NOTHING_TOLD: AlertState = { sequence: 0, open: [], ended: [], refilledAt: 0 };

type Found = Pick<ToldProblem, 'key' | 'problem' | 'count'>;
export type Message = Pick<Alert, 'state' | 'problem'>;

export interface AlertPlan {
  messages: Message[];
  /** The state once the messages have been queued. */
  next: Omit<AlertState, 'sequence'>;
  /** When a message that is held back may go, or Infinity. */
  heldUntil: number;
}

/**
 * Decides what to tell, given the present errors by their keys. `mask` takes the secrets out of a
 * problem, and is called only for the few that are shown or stored.
 */
export function planAlerts(
  state: AlertState,
  errors: ReadonlyMap<string, Problem>,
  now: number,
  mask: (problem: Problem) => Problem,
): AlertPlan {
  const { begun, present } = compare(state.open, errors, mask);
  const gone = state.open.filter(({ key }) => !present.has(key));
  const over = gone.filter((told) => holdEnd(told, now) <= now);

  // A time that is far ahead was written by a wrong clock.
  const isAhead = state.refilledAt > now + 2 * BURST * REFILL_MS;
  const refilledAt = isAhead ? now : Math.max(state.refilledAt, now);
  const allowance = BURST - Math.ceil((refilledAt - now) / REFILL_MS);
  const beginnings = messagesOf('began', begun, allowance);
  // Ends may overdraw it by one, or a stream of beginnings would hold them back for good.
  const left = allowance > 0 ? Math.max(allowance - beginnings.length, 1) : 0;
  const ends = messagesOf('ended', over, left);
  const began = beginnings.length > 0 ? begun : [];
  const ended = ends.length > 0 ? over : [];
  const messages = [...ends, ...beginnings];

  const changed = new Set([...began, ...ended].map(({ key }) => key));
  const recent = state.ended.filter(({ at }) => now - at < SOON_MS);
  const opened = began.map(({ key, problem, count }) => ({
    ...{ key, count, at: now },
    problem: shortened(problem),
    returns: (recent.find((end) => end.key === key)?.returns ?? -1) + 1,
  }));
  const next = {
    open: [...state.open.filter(({ key }) => !changed.has(key)), ...opened],
    ended: [
      ...recent.filter(({ key }) => !changed.has(key)),
      ...ended.map(({ key, returns }) => ({ key, returns, at: now })),
    ].slice(-MAX_ENDED),
    refilledAt: refilledAt + messages.length * REFILL_MS,
  };
  const holds = gone.map((told) => holdEnd(told, now)).filter((end) => end > now);
  const isRationed = began.length + ended.length < begun.length + over.length;
  if (isRationed) holds.push(next.refilledAt - (BURST - 1) * REFILL_MS);
  return { messages, next, heldUntil: Math.min(...holds) };
}

/** Finds the errors that have not been told, and the keys of all that are there. */
function compare(
  open: readonly ToldProblem[],
  errors: ReadonlyMap<string, Problem>,
  mask: (problem: Problem) => Problem,
): { begun: Found[]; present: Set<string> } {
  const told = new Map(open.map((each) => [each.key, each]));
  const present = new Set(errors.keys());
  const untold = [...errors]
    .filter(([key]) => !told.has(key))
    .map(([key, problem]) => ({ key, problem, count: 1 }));
  const masked = (found: Found) => ({ ...found, problem: mask(found.problem) });

  const begun = [...new Set(untold.map(({ problem }) => problem.kind))].flatMap((kind) => {
    const isOfKind = ({ problem }: Found) => problem.kind === kind;
    const news = untold.filter(isOfKind);
    if (open.filter(isOfKind).length + news.length <= MAX_OPEN_OF_KIND) return news.map(masked);
    // They count as one problem, with the kind as its key, which is told again only if it grows.
    present.add(kind);
    if (news.length <= (told.get(kind)?.count ?? 0)) return [];
    const problem = summary(news.slice(0, FEW).map(masked), news.length);
    return [{ key: kind, problem, count: news.length }];
  });
  return { begun, present };
}

/** A problem that has come back cannot end for an hour, and four times as long at each return. */
function holdEnd({ at, returns }: ToldProblem, now: number): number {
  if (returns === 0 || at > now + HOUR) return -Infinity;
  return at + Math.min(HOUR * 4 ** (returns - 1), LONGEST_HOLD_MS);
}

function messagesOf(state: Alert['state'], found: readonly Found[], allowance: number): Message[] {
  if (allowance <= 0) return [];
  if (found.length <= Math.min(FEW, allowance)) {
    return found.map(({ problem }) => ({ state, problem }));
  }
  return [{ state, problem: summary(found.slice(0, FEW), total(found)) }];
}

function summary(first: readonly Found[], count: number): Problem {
  const { problem } = first[0] as Found;
  if (count === 1) return problem;
  const lines = first.map((found) => `- ${shortened(found.problem).message}`);
  const more = count > total(first) ? [`and ${count - total(first)} more.`] : [];
  const message = [`${count} problems:`, ...lines, ...more].join('\n');
  return { level: 'error', kind: problem.kind, message };
}

const total = (found: readonly Found[]) => found.reduce((sum, { count }) => sum + count, 0);

function shortened(problem: Problem): Problem {
  const characters = [...problem.message];
  if (characters.length <= KEPT_CHARACTERS) return problem;
  return { ...problem, message: `${characters.slice(0, KEPT_CHARACTERS).join('')}…` };
}
