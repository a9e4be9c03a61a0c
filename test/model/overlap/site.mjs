import assert from 'node:assert/strict';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { ReplicatedStore } from '../replicated-store.mjs';
import { intercepted, watched } from '../watched-store.mjs';

export const DECLARED = ['declared0', 'declared1'];
export const SCHEDULE = '*/5 * * * *';
export const LOST_REPLY = 'The reply was lost';

/** The operations that change something. A poll moves its connection on. */
const EFFECTIVE = [
  'poll',
  'updateJobs',
  'enqueue',
  'enqueueAll',
  'handOver',
  'save',
  'steerTask',
  'configure',
];
/** Long enough for the engine to give up waiting for code that ignores its signal. */
const OVERRUN_MS = 40;

export async function pass(turns) {
  for (let turn = 0; turn < turns; turn++) await nextTurn();
}

/** Two processes on one unsteady store, whose handlers check what is promised about a start. */
export class Site {
  now = Date.parse('2026-01-05T12:01:00Z');
  /** What each job or task does, by its job's id or its task's key. */
  plans = new Map();
  /** How often each has started. */
  starts = new Map();
  /** The store has lost commits, so a run may be lost, repeat or overlap. */
  hasFailedOver = false;
  #product;
  #concurrency;
  #delays;
  #syncs;
  #answers = 0;
  #answersBeforeLoss = Infinity;
  #replicas;
  #crons = [];
  #all = [];
  #attempts = new Set();
  #held = new Set();
  #violation = null;

  constructor(product, { concurrency, delays, syncs }) {
    this.#product = product;
    this.#concurrency = concurrency;
    this.#delays = delays;
    this.#syncs = syncs;
    this.#replicas = new ReplicatedStore(product.memoryStore);
    this.store = watched(intercepted(this.#replicas, (...call) => this.#answer(...call)));
  }

  get isRunning() {
    return this.#held.size > 0;
  }

  /** Starts the process if need be. */
  cron(index) {
    this.#crons[index] ??= this.#start();
    return this.#crons[index];
  }

  /** The next process may start while this one is still closing. */
  stop(index) {
    const cron = this.cron(index);
    this.#crons[index] = undefined;
    return cron.close();
  }

  loseReply(answers) {
    this.#answersBeforeLoss = answers;
  }

  failOver(commits) {
    this.hasFailedOver = true;
    return this.#replicas.failOver(commits);
  }

  steady() {
    this.#answersBeforeLoss = Infinity;
    this.#delays = [0];
    this.#syncs = [0];
  }

  /** The engine catches what a handler throws, so the handlers' complaints are passed on here. */
  check() {
    if (this.#violation) throw this.#violation;
  }

  close() {
    return Promise.all(this.#all.map((cron) => cron.close({ timeout: 0 })));
  }

  async #answer(name, args, call) {
    const count = this.#answers++;
    const pick = (delays) => delays[count % delays.length];
    const isDurable =
      name === 'updateJobs' ? args[1] : ['enqueue', 'enqueueAll', 'steerTask'].includes(name);
    const delay = pick(this.#delays) + (isDurable ? pick(this.#syncs) : 0);
    const isLost = EFFECTIVE.includes(name) && this.#answersBeforeLoss-- === 0;
    const answer = await call();
    await pass(delay);
    if (isLost) throw new Error(LOST_REPLY);
    return answer;
  }

  #start() {
    const running = new Set();
    const work = (run) => this.#work(run, running);
    const cron = this.#product.createCron({
      store: this.store,
      definitions: [],
      timezone: 'UTC',
      now: () => this.now,
      concurrency: this.#concurrency,
      jobs: DECLARED.map((id) => ({ id, schedule: SCHEDULE, run: work })),
      handlers: { work },
      logger: { error() {}, warn() {} },
    });
    this.#all.push(cron);
    return cron;
  }

  async #work({ id, jobId, attempt, args, signal }, running) {
    const name = jobId ?? args.key;
    const { takes = 3, fails = 0, group, overruns } = this.plans.get(name) ?? {};
    const holds = [jobId ? `job ${jobId}` : `task ${id}`, ...(group ? [`group ${group}`] : [])];
    const start = (this.starts.get(name) ?? 0) + 1;
    this.starts.set(name, start);
    running.add(signal);
    try {
      this.#checkStart(`attempt ${attempt} of ${name} (${id})`, holds, running);
    } catch (error) {
      this.#violation ??= error;
    }
    for (const hold of holds) this.#held.add(hold);
    await (overruns ? sleep(OVERRUN_MS) : pass(takes));
    for (const hold of holds) this.#held.delete(hold);
    running.delete(signal);
    if (start <= fails) throw new Error('as planned');
  }

  #checkStart(attempt, holds, running) {
    // Code that was told to stop has given up its permit.
    const count = [...running].filter(({ aborted }) => !aborted).length;
    assert.ok(count <= this.#concurrency, `${attempt} made ${count} runs at once`);
    if (this.hasFailedOver) return;
    assert.ok(!this.#attempts.has(attempt), `${attempt} started twice`);
    this.#attempts.add(attempt);
    for (const hold of holds) assert.ok(!this.#held.has(hold), `${attempt} overlaps ${hold}`);
  }
}
