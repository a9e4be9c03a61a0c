import { RULE_FAULTS, RulesJudge } from './rules-judge.mjs';
import { STEP_FAULTS, StepsJudge } from './steps-judge.mjs';

const FAULTS = [
  'slots lost',
  'claimed twice',
  'overlaps',
  'finished runs repeated',
  'slots out of order or invented',
  'tasks acknowledged but lost',
  'tasks out of group order',
  'files that became two tasks',
  'processes that died unasked',
  ...STEP_FAULTS,
  ...RULE_FAULTS,
];

/**
 * Reads the evidence, and knows nothing of the store. A key names a slot or a task. A lane is a
 * job, a group or a lone task: what may have only one run at a time.
 */
export class Judge {
  /** Lines read so far. */
  line = 0;
  /** Keys that must run, and have neither run to their end nor been given up. */
  owed = new Set();
  slotsDone = 0;
  now = 0;
  #faults = new Map(FAULTS.map((name) => [name, []]));
  #work = new Map();
  #keyOfId = new Map();
  #lanes = new Map();
  #doomed = new Set();
  /** What each process has begun and not ended. */
  #open = new Map();
  #givenUp = new Set();
  #spared = new Set();
  #steps = new StepsJudge((name, example) => this.fault(name, example));
  #rules = new RulesJudge(this);
  #counts = { slots: 0, tasks: 0, files: 0, spills: 0, compactions: 0 };

  expectSlot(key) {
    this.#counts.slots++;
    this.#of(key).slot = true;
    this.owed.add(key);
  }

  read([event, who, ...words]) {
    this.line++;
    if (!this.#open.has(who)) this.#open.set(who, new Set());
    [this, this.#rules, this.#steps].find((judge) => event in judge)[event](who, ...words);
  }

  /** The soak's clock, which no process is ahead of. */
  clock(who, time) {
    this.now = Number(time);
    this.#steps.clock(who, time);
  }

  isDoomed(who) {
    return this.#doomed.has(who);
  }

  /** Whether the store has ended this attempt, so that whoever ran it holds the run no more. */
  isOver(id, attempt) {
    const work = this.#work.get(this.#keyOfId.get(id));
    return work?.recorded || work?.attempt > attempt || work?.suspendedIn >= attempt;
  }

  offered(_who, key) {
    this.#of(key).offeredAt = this.line;
  }

  acknowledged(_who, key) {
    const work = this.#of(key);
    work.acknowledgedAt = this.line;
    this.#counts[key.startsWith('file') ? 'files' : 'tasks']++;
    if (!work.done) this.owed.add(key);
  }

  started(who, key, laneName, id, attemptText) {
    const attempt = Number(attemptText);
    const work = this.#of(key);
    this.#keyOfId.set(id, key);
    work.id ??= id;
    if (work.id !== id) this.fault('files that became two tasks', key);
    else if (attempt <= work.attempt) this.fault('claimed twice', key);
    if (work.recorded) this.fault('finished runs repeated', key);
    work.attempt = Math.max(work.attempt, attempt);

    const lane = this.#lanes.get(laneName) ?? { holder: null, latest: 0 };
    this.#lanes.set(laneName, lane);
    if (lane.holder !== null && !this.#doomed.has(lane.holder)) this.fault('overlaps', key);
    lane.holder = who;
    this.#open.get(who).add(key);

    const slot = Number(key.split('@')[1]);
    if (slot && (!work.slot || slot < lane.latest)) {
      this.fault('slots out of order or invented', key);
    }
    // Of two tasks whose enqueues overlapped, either may be first.
    if (work.acknowledgedAt < lane.latest) this.fault('tasks out of group order', key);
    lane.latest = Math.max(lane.latest, slot || work.offeredAt);
  }

  ended(who, key, laneName, outcome) {
    const lane = this.#lanes.get(laneName);
    // A process that was about to be killed has turned out to be alive after its successor began.
    if (lane.holder !== who && this.#doomed.has(who)) this.fault('overlaps', key);
    if (lane.holder === who) lane.holder = null;
    this.#open.get(who).delete(key);
    if (outcome !== 'well') return;
    this.#steps.succeeded(key);
    this.#settle(key);
  }

  suspended(_who, id, attempt) {
    this.#of(this.#keyOfId.get(id)).suspendedIn = Number(attempt);
  }

  spared(_who, key) {
    this.#spared.add(key);
  }

  recorded(_who, id, attempt) {
    const key = this.#keyOfId.get(id);
    const work = this.#of(key);
    if (work.attempt > Number(attempt)) this.fault('finished runs repeated', key);
    work.recorded = true;
  }

  gaveUp(_who, key) {
    this.#givenUp.add(key);
    this.#of(key).recorded = true;
    this.#settle(key);
  }

  spilled() {
    this.#counts.spills++;
  }

  began(who, chore) {
    this.#open.get(who).add(chore);
  }

  finished(who, chore) {
    if (this.#open.get(who).delete(chore) && chore === 'compaction') this.#counts.compactions++;
  }

  doomed(who) {
    this.#doomed.add(who);
  }

  exited(who, how) {
    if (!this.#doomed.has(who)) this.fault('processes that died unasked', `${who}: ${how}`);
  }

  fault(name, example) {
    this.#faults.get(name).push(example);
  }

  /** Call once, when every process has ended. */
  verdict() {
    for (const key of this.owed) {
      this.fault(this.#of(key).slot ? 'slots lost' : 'tasks acknowledged but lost', key);
    }
    this.#rules.conclude((key) => this.#of(key));
    const cutShort = [...this.#doomed].map((who) => [...this.#open.get(who)]);
    const hit = (test) => cutShort.filter((open) => open.some(test)).length;
    const faults = [...this.#faults];
    return {
      ok: faults.every(([, found]) => found.length === 0),
      faults: Object.fromEntries(faults.map(([name, found]) => [name, found.length])),
      examples: faults.flatMap(([name, found]) => found.slice(0, 3).map((x) => `${name}: ${x}`)),
      figures: {
        ...this.#counts,
        kills: this.#doomed.size,
        'kills in a run': hit((what) => this.#work.has(what)),
        'kills in a resumable run': hit((what) => this.#steps.has(what)),
        'kills in a compaction': hit((what) => what === 'compaction'),
        'kills in a pickup': hit((what) => what.startsWith('pickup')),
        'given up after three interruptions': this.#givenUp.size,
        'retried after three interruptions': this.#spared.size,
        ...this.#steps.figures,
        ...this.#rules.figures,
      },
    };
  }

  #settle(key) {
    const work = this.#of(key);
    work.done = true;
    if (this.owed.delete(key) && work.slot) this.slotsDone++;
  }

  #of(key) {
    if (!this.#work.has(key)) {
      this.#work.set(key, { attempt: 0, offeredAt: 0, acknowledgedAt: Infinity });
    }
    return this.#work.get(key);
  }
}
