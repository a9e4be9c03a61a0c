import { EventEmitter } from 'node:events';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { middleware } from '../../adapters/express.ts';
import { createCron } from '../../src/index.ts';
import { JobModel, RETRY_DELAY } from './job-model.mjs';
import { stopResumeTimers } from './no-timer.mjs';
import { QueueModel } from './queue-model.mjs';
import { Wreck } from './wreck.mjs';

/** The process that only enqueues. Processes 0 and 1 do the runs. */
export const WEB = 2;

export const scheduleOf = (every) => (every === 60 ? '0 * * * *' : `*/${every} * * * *`);

/** A site of three processes on one store, and the model that watches what their handlers do. */
export class World {
  now = Date.parse('2026-01-05T12:01:00Z');
  folder = mkdtempSync(join(tmpdir(), 'visitcron-model-'));
  wreck = new Wreck(this.folder);
  /** While a write is failing, a task whose claim is in doubt may be overtaken. */
  checksPriority = true;
  #restoreTimers = stopResumeTimers();
  #processes = [];
  #violation = null;

  /** With no `store`, the site has the file store. */
  constructor({ jobs, sizeLimit }, store) {
    this.store = store && this.wreck.around(store);
    this.jobs = jobs.map((declared, index) => new JobModel(`job${index}`, declared, this.now));
    this.queue = new QueueModel(sizeLimit);
  }

  pass(ms) {
    this.now += ms;
    this.queue.passed(this.now);
  }

  /** Starts the process if need be, as a host does at a request. */
  cron(index) {
    this.#processes[index] ??= this.#start(index);
    return this.#processes[index].cron;
  }

  /** A request goes through the middleware. Resolves when the work that it set off is done. */
  async visit(index) {
    const cron = this.cron(index);
    const response = new EventEmitter();
    middleware(cron)({}, response);
    response.emit('finish');
    await this.#processes[index].working;
  }

  async stop(index) {
    await this.#processes[index]?.cron.close();
    if (!this.wreck.down) this.#processes[index] = undefined;
  }

  /** Clears away a process that the wreck has killed. */
  async bury(index) {
    // Its writes all fail by now, so closing only tells the others in this process that it is gone.
    await this.#processes[index]?.cron.close({ timeout: 0 });
    this.#processes[index] = undefined;
    this.wreck.bury();
  }

  /** A compaction goes on after the call that began it. */
  async compacted(before) {
    while (!this.wreck.struck && this.drafts().some((name) => !before.includes(name)))
      await sleep(1);
  }

  drafts() {
    return readdirSync(this.folder).filter((name) => name.startsWith('draft-'));
  }

  /** The engine catches what a handler throws, so the model's complaints are passed on here. */
  check() {
    if (this.#violation) throw this.#violation;
  }

  settled() {
    this.check();
    for (const model of [...this.jobs, this.queue]) model.settled(this.now);
  }

  async close() {
    this.wreck.arm(null);
    for (const process of this.#processes) await process?.cron.close({ timeout: 0 });
    this.wreck.restore();
    this.#restoreTimers();
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 });
  }

  #start(index) {
    const { sizeLimit } = this.queue;
    const cron = createCron({
      root: this.folder,
      definitions: [],
      ...(this.store ? { store: this.store } : { stateDir: this.folder }),
      timezone: 'UTC',
      now: () => this.now,
      // With one place, the order of starts is the order of claims.
      concurrency: 1,
      execute: index !== WEB,
      jobs: this.jobs.map((model) => this.#job(model)),
      handlers: { task: (run) => this.#observe(() => this.#taskStarted(run)) },
      queue: sizeLimit ? { sizeLimit, pickupDir: 'pickup' } : {},
      logger: { error() {} },
    });
    cron.on('run', ({ id, jobId, status }) => {
      if (this.wreck.down || !['succeeded', 'failed'].includes(status)) return;
      (this.jobs.find((job) => job.id === jobId) ?? this.queue).recorded(id);
    });
    const process = { cron };
    const { trigger } = cron.gate;
    cron.gate.trigger = (by) => {
      process.working = trigger(by);
      return process.working;
    };
    return process;
  }

  #job(model) {
    const { every, catchUp, retries, failing } = model.declared;
    const started = ({ scheduledAt, attempt }) => {
      const fails = failing && scheduledAt.getUTCMinutes() % 20 === 0 && attempt <= 2;
      model.started({ slot: scheduledAt.getTime(), attempt, fails }, this.now);
      return fails;
    };
    const run = (context) => this.#observe(() => started(context));
    const schedule = scheduleOf(every);
    return { id: model.id, schedule, catchUp, retries, retryDelay: RETRY_DELAY, run };
  }

  #taskStarted({ args, attempt }) {
    return this.queue.started({ key: args.key, attempt }, this.now, this.checksPriority);
  }

  #observe(started) {
    let fails = false;
    try {
      if (!this.wreck.down) fails = started();
    } catch (error) {
      this.#violation ??= error;
    }
    if (fails) throw new Error('as planned');
  }
}
