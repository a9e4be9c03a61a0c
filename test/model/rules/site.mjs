import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createCron, PermanentError, RetryLater } from '../../../src/index.ts';
import { latch } from '../../support/site.mjs';
import { MINUTE, RETRY_DELAY } from '../job-model.mjs';
import { stopResumeTimers } from '../no-timer.mjs';
import { Wreck } from '../wreck.mjs';
import { LATER, RulesModel } from './model.mjs';

export const HANDLERS = ['rated', 'capped', 'both', 'free'];
export const WORKERS = 3;
/** The process that only adds and steers tasks. */
const WEB = WORKERS;
/** A third interruption would use one of a task's retries. */
const MAX_KILLS = 2;
const ERRORS = {
  error: () => new Error('as planned'),
  permanent: () => new PermanentError('as planned'),
  later: () => new RetryLater(LATER),
};

/**
 * Processes on one store, with one place each. A slow task keeps its place until the scenario ends
 * it or kills its process, so runs overlap though only one process moves at a time.
 */
export class RulesSite {
  #folder = mkdtempSync(join(tmpdir(), 'visitcron-rules-'));
  #wreck = new Wreck(this.#folder);
  #restoreTimers = stopResumeTimers();
  #processes = [];
  #keys = 0;
  #kills = 0;
  #violation = null;

  /** With no `store`, the site has the file store. */
  constructor({ count, minutes, concurrency }, store) {
    this.store = store && this.#wreck.around(store);
    const rate = { count, window: minutes * MINUTE };
    const byHandler = (rated) => ({
      rated,
      capped: { concurrency },
      both: { ...rated, concurrency },
    });
    this.model = new RulesModel(byHandler(rate));
    this.limits = byHandler({ rate: `${count}/${minutes}m` });
  }

  sleep({ minutes }) {
    this.model.pass(minutes * MINUTE);
  }

  async visit({ by }) {
    const process = this.#process(by);
    if (process.slowRun) return;
    process.working = process.cron.runDue();
    await this.#untilStill(process);
  }

  async visitAll() {
    for (let by = 0; by < WORKERS; by++) await this.visit({ by });
  }

  async endRun({ by }) {
    const process = this.#processes[by];
    if (!process?.slowRun) return;
    const { slowRun } = process;
    process.slowRun = null;
    slowRun.resolve();
    await this.#untilStill(process);
  }

  /** A process with a run is killed and an idle one is closed. The host starts another. */
  async restart({ by }) {
    const slowRun = this.#processes[by]?.slowRun;
    if (slowRun) {
      if (this.#kills++ >= MAX_KILLS) return;
      this.#wreck.kill();
      slowRun.resolve('killed');
    }
    await this.#stop(by);
    await this.visit({ by });
  }

  async enqueue({ task }) {
    const input = this.#input(task);
    const answer = await this.#process(WEB).cron.enqueue(input);
    this.#compare([input], [answer]);
  }

  /** Enqueues again, with a debounce, each task that is running. */
  async enqueueDuringRuns({ task }) {
    for (const { id, handler, state } of [...this.model.tasks.values()]) {
      if (state === 'running') await this.enqueue({ task: { ...task, id, handler } });
    }
  }

  async enqueueMany({ tasks, trap }) {
    const inputs = tasks.map((task) => this.#input(task));
    const { cron } = this.#process(WEB);
    if (!trap) return this.#compare(inputs, await cron.enqueueMany(inputs));
    // Only with ids of their own can each of them be told from what was there before.
    for (const input of inputs) input.id = `task${input.args.key}`;
    await cron.ready();
    this.#wreck.arm({ ...trap, fatal: true });
    const answers = await cron.enqueueMany(inputs).catch((error) => {
      if (!this.#wreck.struck) throw error;
    });
    const { struck } = this.#wreck;
    this.#wreck.arm(null);
    if (!struck) return this.#compare(inputs, answers);
    await this.#stop(WEB);
    const found = await Promise.all(inputs.map(({ id }) => this.#process(WEB).cron.task(id)));
    if (!found.some(Boolean)) return;
    assert.ok(found.every(Boolean), 'tasks of one enqueueMany were added in part');
    for (const input of inputs) this.model.enqueue(input);
  }

  async steer({ call, filter }) {
    const count = await this.#process(WEB).cron[call]({ ...filter });
    const expected = this.model[call](filter);
    assert.ok(count === expected, `tasks counted by ${call}: ${count}, and not ${expected}`);
  }

  async check() {
    if (this.#violation) throw this.#violation;
    const states = (tasks) => String(Array.from(tasks, ({ id, state }) => `${id} ${state}`).sort());
    const listed = states(await this.#process(WEB).cron.tasks({ limit: 1000 }));
    const expected = states(this.model.tasks.values());
    assert.ok(listed === expected, `tasks listed: [${listed}], and not [${expected}]`);
  }

  /** Given time and visits, every task succeeds or fails for good. */
  async drain() {
    while ([...this.model.tasks.values()].some(({ state }) => state !== 'failed')) {
      this.sleep({ minutes: 61 });
      for (let by = 0; by < WORKERS; by++) await this.endRun({ by });
      await this.visit({ by: 0 });
      await this.check();
    }
  }

  async close() {
    for (const process of this.#processes) process?.slowRun?.resolve();
    await Promise.all(this.#processes.map((process) => process?.cron.close({ timeout: 0 })));
    this.#wreck.restore();
    this.#restoreTimers();
    rmSync(this.#folder, { recursive: true, force: true, maxRetries: 3 });
  }

  #input({ handler, name, id, outcomes, isSlow, retries, debounce, maxWait }) {
    const key = ++this.#keys;
    return {
      id: id ?? (name ? `${handler}-${name}` : `task${key}`),
      handler,
      args: { key, outcomes, isSlow },
      retries,
      retryDelay: RETRY_DELAY,
      ...(debounce && { debounce: debounce * MINUTE }),
      ...(debounce && maxWait && { maxWait: maxWait * MINUTE }),
    };
  }

  #compare(inputs, answers) {
    for (const [index, input] of inputs.entries()) {
      const expected = { id: input.id, added: this.model.enqueue(input) };
      const answer = answers[index];
      assert.deepEqual(answer, expected, `task ${input.id} was answered ${JSON.stringify(answer)}`);
    }
  }

  /** Waits until the process has nothing left to do, or is in a slow run. */
  async #untilStill(process) {
    process.inSlowRun = latch();
    await Promise.race([process.working, process.inSlowRun]);
    if (this.#violation) throw this.#violation;
    if (!process.slowRun) this.model.settled();
  }

  async #stop(index) {
    const { down } = this.#wreck;
    await this.#processes[index]?.cron.close(down ? { timeout: 0 } : undefined);
    this.#processes[index] = undefined;
    this.#wreck.bury();
  }

  #process(index) {
    this.#processes[index] ??= this.#start(index);
    return this.#processes[index];
  }

  #start(index) {
    const process = {};
    const run = (context) => this.#run(process, context);
    process.cron = createCron({
      root: this.#folder,
      definitions: [],
      ...(this.store ? { store: this.store } : { stateDir: this.#folder }),
      now: () => this.model.now,
      concurrency: 1,
      execute: index !== WEB,
      handlers: Object.fromEntries(HANDLERS.map((name) => [name, run])),
      limits: this.limits,
      logger: { error() {}, warn() {} },
    });
    return process;
  }

  async #run(process, { id, args }) {
    let outcome;
    try {
      outcome = this.model.started(id, args);
    } catch (error) {
      // The engine would take it for the task's own failure.
      this.#violation ??= error;
      return;
    }
    if (args.isSlow) {
      process.slowRun = latch();
      process.inSlowRun.resolve();
      outcome = (await process.slowRun) ?? outcome;
    }
    this.model.ended(id, outcome);
    if (outcome in ERRORS) throw ERRORS[outcome]();
  }
}
