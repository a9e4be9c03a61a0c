import { CONCURRENCY, RATE } from './rules.mjs';

export const RULE_FAULTS = [
  'starts over the rate',
  'runs over the concurrency limit',
  'debounced enqueues with no run',
  'enqueueMany calls added in part',
];

/** Judges limits, debounce and `enqueueMany`. `judge` knows the line, the clock and who is doomed. */
export class RulesJudge {
  figures = {
    'starts that used up the rate': 0,
    'runs that took the last place': 0,
    'debounced enqueues': 0,
    'debounced enqueues during a run': 0,
    'enqueueMany calls': 0,
    'enqueueMany calls never answered': 0,
  };
  #judge;
  #rated = [];
  #capped = new Map();
  /** By key. */
  #enqueues = new Map();
  /** By id, the debounced runs that came to their end, and who has one open. */
  #runs = new Map();
  #running = new Map();
  /** The keys of each `enqueueMany`. */
  #batches = [];

  constructor(judge) {
    this.#judge = judge;
  }

  /**
   * A process hears of the time late, so a start lies between `askedAt`, its own time when it asked
   * for work, and the soak's clock now. Only starts that must all lie in one window are a fault.
   */
  ratedStarted(_who, key, askedAt) {
    const since = this.#judge.now - RATE.window;
    this.#rated = [...this.#rated, Number(askedAt)].filter((at) => at > since);
    if (this.#rated.length === RATE.count) this.figures['starts that used up the rate']++;
    if (this.#rated.length > RATE.count) this.#judge.fault('starts over the rate', key);
  }

  cappedStarted(who, key) {
    this.#capped.set(key, who);
    const { length } = [...this.#capped.values()].filter((one) => !this.#judge.isDoomed(one));
    if (length === CONCURRENCY) this.figures['runs that took the last place']++;
    if (length > CONCURRENCY) this.#judge.fault('runs over the concurrency limit', key);
  }

  cappedEnded(_who, key) {
    this.#capped.delete(key);
  }

  debounceOffered(_who, id, key) {
    this.#enqueues.set(key, { id, key, offeredAt: this.#judge.line, acknowledgedAt: Infinity });
    if (this.#running.has(id)) this.figures['debounced enqueues during a run']++;
  }

  debounceAcknowledged(_who, key) {
    this.#enqueues.get(key).acknowledgedAt = this.#judge.line;
    this.figures['debounced enqueues']++;
  }

  debouncedStarted(_who, id) {
    this.#running.set(id, this.#judge.line);
  }

  debouncedEnded(_who, id, key) {
    const run = { enqueue: this.#enqueues.get(key), startedAt: this.#running.get(id) };
    this.#runs.set(id, [...(this.#runs.get(id) ?? []), run]);
    this.#running.delete(id);
  }

  batchOffered(_who, ...keys) {
    this.#batches.push(keys);
    this.figures['enqueueMany calls']++;
  }

  /** Call once, when every process has ended. `workOf` gives what is known of a task. */
  conclude(workOf) {
    for (const { id, key, offeredAt, acknowledgedAt } of this.#enqueues.values()) {
      // Its own arguments will do, or those of an enqueue that may have come after it.
      const serves = (run) => run.startedAt > offeredAt && run.enqueue.acknowledgedAt > offeredAt;
      if (acknowledgedAt < Infinity && !this.#runs.get(id)?.some(serves))
        this.#judge.fault('debounced enqueues with no run', key);
    }
    for (const keys of this.#batches) {
      const works = keys.map(workOf);
      if (works[0].acknowledgedAt === Infinity) this.figures['enqueueMany calls never answered']++;
      if (works.some(({ attempt }) => attempt > 0) && !works.every(({ done }) => done))
        this.#judge.fault('enqueueMany calls added in part', keys[0]);
    }
  }
}
