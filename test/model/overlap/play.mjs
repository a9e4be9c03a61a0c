import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { Register } from './register.mjs';
import { DECLARED, LOST_REPLY, pass, SCHEDULE, Site } from './site.mjs';

const MINUTE = 60_000;
const MADE = ['made0', 'made1'];
const REFUSALS = ['unknown', 'conflict', 'closed'];
const WITNESS = 2;

/** Plays a scenario of overlapping calls, and throws if one hangs or a promise is broken. */
export async function play(product, scenario) {
  const site = new Site(product, scenario);
  const owner = new Owner(site);
  try {
    await site.store.guard(owner.play(scenario.steps), () => owner.waitingFor);
  } catch (error) {
    owner.giveUp();
    site.close().catch(() => {});
    throw error;
  }
  await site.store.guard(site.close(), 'close');
}

/** Makes the calls, and remembers what the site has acknowledged. */
class Owner {
  #site;
  #open = new Set();
  #stage = 'ready';
  #failure = null;
  #keys = 0;
  /** Acknowledged work that nobody can cancel, with how often it has to start. */
  #owed = new Map();
  #enabled = new Map(DECLARED.map((id) => [id, new Register(true)]));
  #retryDelay = new Map(DECLARED.map((id) => [id, new Register(MINUTE)]));
  #exists = new Map(MADE.map((id) => [id, new Register(false)]));

  constructor(site) {
    this.#site = site;
  }

  get waitingFor() {
    return JSON.stringify(this.#open.size > 0 ? [...this.#open] : this.#stage);
  }

  async play(steps) {
    await this.#site.cron(0).ready();
    for (const step of steps) {
      await pass(step.after);
      void this.#begin(step);
    }
    await this.#drain();
    if (this.#site.hasFailedOver) await this.#checkOrdersHold();
    else await this.#checkOutcome();
    this.#check();
  }

  giveUp() {
    this.#failure ??= new Error('The scenario is over');
  }

  async scheduleOnce(cron, { takes }) {
    const id = this.#plan('once', { takes });
    await cron.schedule({ id, handler: 'work' });
    this.#owed.set(id, 1);
  }

  schedule(cron, { id, takes }) {
    this.#site.plans.set(id, { takes });
    const job = { id, handler: 'work', schedule: SCHEDULE };
    return this.#exists.get(id).write(true, () => cron.schedule(job));
  }

  remove(cron, { id }) {
    return this.#exists.get(id).write(false, () => cron.remove(id));
  }

  edit(cron, { id }) {
    const retryDelay = ++this.#keys;
    return record(this.#retryDelay.get(id), retryDelay, () => cron.edit(id, { retryDelay }));
  }

  enable(cron, { id }) {
    return record(this.#enabled.get(id), true, () => cron.enable(id));
  }

  disable(cron, { id }) {
    return record(this.#enabled.get(id), false, () => cron.disable(id));
  }

  runNow(cron, { id, wait }) {
    return cron.runNow(id, { wait });
  }

  async enqueue(cron, { id, group, wait, retries, takes, fails, overruns }) {
    const key = this.#plan('task', { group, takes, fails, overruns });
    const task = { id, group, wait, retries, handler: 'work', args: { key } };
    await cron.enqueue({ ...task, ...(overruns && { timeout: 1 }) });
    if (!id && !overruns) this.#owed.set(key, Math.min(fails, retries) + 1);
  }

  /** A listing shows every order that was acknowledged before it, or a later one. */
  async jobs(cron) {
    const reads = (registers, settingOf) =>
      Array.from(registers, ([id, register]) => ({ id, settingOf, allows: register.beginRead() }));
    const checks = [
      ...reads(this.#exists, (job) => job !== undefined),
      ...reads(this.#enabled, (job) => job.enabled),
      ...reads(this.#retryDelay, (job) => job.retryDelay),
    ];
    const jobs = await cron.jobs();
    if (this.#site.hasFailedOver) return;
    for (const { id, settingOf, allows } of checks) {
      const value = settingOf(jobs.find((job) => job.id === id));
      assert.ok(allows(value), `${id} is listed with ${value}, which is out of date`);
    }
  }

  cancelRun = (cron, { id }) => cron.cancelRun(id);
  retryTask = (cron, { id }) => cron.retryTask(id);
  cancelTask = (cron, { id }) => cron.cancelTask(id);
  runDue = (cron) => cron.runDue();
  health = (cron) => cron.health();
  restart = (_, { by }) => this.#site.stop(by);
  loseReply = (_, { answers }) => this.#site.loseReply(answers);
  failOver = (_, { commits }) => this.#site.failOver(commits);

  sleep(_, { minutes }) {
    this.#site.now += minutes * MINUTE;
  }

  #plan(kind, plan) {
    const name = `${kind}${++this.#keys}`;
    this.#site.plans.set(name, plan);
    return name;
  }

  async #begin(step) {
    this.#open.add(step);
    try {
      const cron = this.#site.cron(step.by);
      await this[step.type](cron, step);
      if (step.thenLists) await this.jobs(cron);
    } catch (error) {
      // The run that a caller waits for can vanish with a commit, or with its job.
      const isLostWait = step.wait && (this.#site.hasFailedOver || MADE.includes(step.id));
      const isFair = REFUSALS.includes(error.code) || error.message.includes(LOST_REPLY);
      if (!isFair && !isLostWait) this.#failure ??= error;
    }
    this.#open.delete(step);
  }

  #check() {
    if (this.#failure) throw this.#failure;
    this.#site.check();
  }

  /** Given time and triggers, every call settles and the queue empties. */
  async #drain() {
    const site = this.#site;
    await pass(100);
    site.steady();
    for (let calm = 0; calm < 2; ) {
      this.#check();
      this.#stage = 'runDue';
      for (const by of [0, 1]) await site.cron(by).runDue();
      const { waiting, running } = (await site.cron(0).status()).tasks;
      const isBusy = this.#open.size + waiting + running > 0 || site.isRunning;
      calm = isBusy ? 0 : calm + 1;
      if (waiting > 0) site.now += 3 * MINUTE;
      this.#stage = `a queue of ${waiting} waiting and ${running} running`;
      if (isBusy) await sleep(2);
    }
  }

  async #checkOutcome() {
    const site = this.#site;
    this.#stage = 'jobs';
    for (const [name, starts] of this.#owed) {
      assert.equal(site.starts.get(name), starts, `${name} started the wrong number of times`);
    }
    const jobs = await listed(site.cron(WITNESS));
    for (const by of [0, 1]) assert.deepEqual(await listed(site.cron(by)), jobs);
    for (const { id, running } of jobs) {
      assert.ok(!running && !id.startsWith('once'), `${id} was left unfinished`);
    }
    await this.jobs(site.cron(WITNESS));
  }

  /** Whatever a failover has lost, what a process orders afterwards takes effect. */
  async #checkOrdersHold() {
    const site = this.#site;
    for (const by of [0, 1]) {
      this.#stage = `an order of process ${by} after the failover`;
      const retryDelay = ++this.#keys;
      const cron = site.cron(by);
      for (const id of DECLARED) await cron.edit(id, { retryDelay });
      for (const id of MADE) {
        await cron.schedule({ id, handler: 'work', schedule: SCHEDULE });
        await cron.edit(id, { retryDelay });
      }
      for (const id of [...DECLARED, ...MADE]) {
        assert.equal((await site.cron(WITNESS).job(id)).retryDelay, retryDelay);
      }
      await site.stop(WITNESS);
    }
  }
}

const record = (register, value, order) => (register ? register.write(value, order) : order());

async function listed(cron) {
  const jobs = await cron.jobs();
  return jobs
    .map(({ id, enabled, running, retryDelay }) => ({ id, enabled, running, retryDelay }))
    .sort((a, b) => a.id.localeCompare(b.id));
}
