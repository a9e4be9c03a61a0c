import assert from 'node:assert/strict';
import { MINUTE, RETRY_DELAY } from '../job-model.mjs';
import { scheduleOf } from '../world.mjs';
import { OWNER, Site } from './site.mjs';

const HOUR = 60 * MINUTE;

/** Plays a scenario, and audits the site after each step. */
export async function play(scenario, createCron, store) {
  const site = new Site(scenario, createCron, store);
  const player = new Player(site);
  try {
    await site.audit();
    for (const step of scenario.steps) await player.take(step);
    await player.settle();
  } finally {
    await site.close();
  }
}

class Player {
  #added = 0;

  constructor(site) {
    this.site = site;
  }

  async take({ type, job = 0, ...step }) {
    const { site } = this;
    site.pass(2500);
    await this[type]({ ...step, job: site.jobs[job % site.jobs.length] });
    await site.audit();
  }

  /** With its code put right, and the owner retrying what health names, the site pays all it owes. */
  async settle() {
    const { site } = this;
    const accounts = [...site.jobs, site.tasks];
    for (const account of accounts) site.moods.set(account, 'works');
    for (const job of site.jobs.keys()) await this.take({ type: 'toggle', job, on: true });
    for (let hours = 0; ; hours++) {
      // On the hour, a slot is in time for `catchUp: 'skip'` too.
      site.pass(HOUR - (site.now % HOUR));
      await this.take({ type: 'visit', by: 0 });
      const unsettled = accounts.find(({ isSettled }) => !isSettled);
      if (!unsettled) break;
      assert.ok(hours < 48, `${unsettled.id ?? 'task queue'} never did what it owed`);
      for (const [job, { isReplaying }] of site.jobs.entries()) {
        if (!isReplaying) await this.take({ type: 'retryFailed', job });
      }
      const owner = await site.cron(OWNER);
      for (const { id } of await owner.tasks({ state: 'failed' })) await owner.retryTask(id);
    }
    const stale = site.shown.problems.find(
      ({ level, jobId }) => level === 'error' && jobId !== site.oneOff.id,
    );
    assert.ok(!stale, `${stale?.message} is reported of a site that is well`);
  }

  sleep({ minutes }) {
    this.site.pass(minutes * MINUTE);
  }

  async visit({ by, minutes = 0, trap }) {
    this.sleep({ minutes });
    await this.#risk(by, trap, (cron) => cron.runDue());
  }

  restart({ by }) {
    return this.site.stop(by);
  }

  setMood({ job, mood }) {
    this.site.moods.set(job, mood);
  }

  setTaskMood({ mood }) {
    this.site.moods.set(this.site.tasks, mood);
  }

  async deploy({ job, every, renames, lastVisit, trap }) {
    const { site } = this;
    // An audit rescues a dead process's run, so only in this way does a deploy meet one.
    if (lastVisit) await this.visit(lastVisit);
    for (const index of [0, 1, OWNER]) await site.stop(index);
    if (job !== site.oneOff) {
      if (every) job.declared = { ...job.declared, every };
      if (renames) job.ids.unshift(`${job.id}n`);
    }
    await this.#insist(trap, (cron) => cron.ready());
  }

  async edit({ job, every, trap }) {
    if (job === this.site.oneOff) return;
    job.edited = every;
    await this.#insist(trap, (cron) => cron.edit(job.id, { schedule: scheduleOf(every) }));
  }

  async toggle({ job, on, trap }) {
    if (job === this.site.oneOff || job.enabled === on) return;
    job.toggled(on);
    await this.#insist(trap, (cron) => (on ? cron.enable(job.id) : cron.disable(job.id)));
  }

  async retryFailed({ job, trap }) {
    if (job.kept.length === 0) return;
    job.retried();
    await this.#insist(trap, (cron) => cron.retryFailed(job.id, { wait: false }));
  }

  async dismissFailed({ job }) {
    const shown = this.site.view(job);
    if (!shown) return;
    job.dismissed(shown);
    await this.#insist(null, (cron) => cron.dismissFailed(job.id));
  }

  async cancelRun({ job }) {
    const shown = this.site.view(job);
    if (!shown?.pendingRun && !shown?.running) return;
    job.cancelled(shown);
    await this.#insist(null, (cron) => cron.cancelRun(job.id));
  }

  async enqueue({ task: policy, trap }) {
    const id = `t${++this.#added}`;
    this.site.tasks.added(id);
    const task = { id, handler: 'task', retryDelay: RETRY_DELAY, ...policy };
    await this.#insist(trap, (cron) => cron.enqueue(task));
  }

  async steerTask({ pick, cancels }) {
    const { shown, tasks } = this.site;
    const task = shown.tasks[pick % shown.tasks.length];
    if (!task || (task.state === 'running' && !cancels)) return;
    if (cancels) tasks.cancelled(task.id);
    await this.#insist(null, (cron) => cron[cancels ? 'cancelTask' : 'retryTask'](task.id));
  }

  /** Owners repeat what was not acknowledged. */
  async #insist(trap, order) {
    if (!(await this.#risk(OWNER, trap, order))) await this.#risk(OWNER, null, order);
  }

  /** False if the process was killed, by the trap or by a handler. */
  async #risk(by, trap, act) {
    const { site } = this;
    const { wreck } = site;
    wreck.arm(trap && { ...trap, fatal: true });
    try {
      await act(await site.cron(by));
    } catch (error) {
      if (!wreck.down) throw error;
    }
    const { down } = wreck;
    if (down) await site.stop(by);
    wreck.bury();
    wreck.arm(null);
    return !down;
  }
}
