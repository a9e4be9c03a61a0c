import assert from 'node:assert/strict';
import { MINUTE, RETRY_DELAY } from './job-model.mjs';
import { scheduleOf, WEB, World } from './world.mjs';

/** Another process's changes are seen at the gate's next regular look, which this is past. */
const LOOK_MS = 2500;
/** A third would make the product give the run up, which the soak covers. */
const MAX_CRASHES = 2;

/** Plays a scenario, and throws where the product and the model part. Gives the faults that struck. */
export async function play(scenario, store) {
  const world = new World(scenario, store);
  const player = new Player(world);
  try {
    await player.insist(0, scenario.trap, (cron) => cron.ready());
    for (const step of scenario.steps) {
      await player[step.type](step);
      world.check();
    }
    await player.finish();
    return player.strikes;
  } finally {
    await world.close();
  }
}

class Player {
  strikes = 0;
  #crashes = 0;
  #keys = 0;

  constructor(world) {
    this.world = world;
  }

  sleep({ minutes }) {
    this.world.pass(minutes * MINUTE);
  }

  stepBack({ minutes }) {
    this.world.pass(-minutes * MINUTE);
  }

  async visit({ by, trap }) {
    const { world } = this;
    world.pass(LOOK_MS);
    if (await this.#risk(by, trap, true, () => world.visit(by))) world.settled();
  }

  /** Visits a millisecond before a slot, and at it. */
  async visitOnTime({ by }) {
    const { world } = this;
    world.pass(LOOK_MS);
    for (const ms of [5 * MINUTE - (world.now % (5 * MINUTE)) - 1, 1]) {
      world.pass(ms);
      await world.visit(by);
      world.settled();
    }
  }

  restart({ by, trap }) {
    return this.#risk(by, trap, false, () => this.world.stop(by));
  }

  edit({ by, job, trap, every, catchUp }) {
    const changes = { schedule: scheduleOf(every), catchUp };
    const model = this.#changed(job, { override: { every, catchUp } });
    return this.insist(by, trap, (cron) => cron.edit(model.id, changes));
  }

  toggle({ by, job, trap, on }) {
    const { id } = this.#changed(job, { toggle: on });
    return this.insist(by, trap, (cron) => (on ? cron.enable(id) : cron.disable(id)));
  }

  reset({ by, job, trap }) {
    const { id } = this.#changed(job, { override: {}, toggle: null });
    return this.insist(by, trap, (cron) => cron.reset(id));
  }

  async deploy({ by, job, trap, declared }) {
    for (const index of [0, 1, WEB]) await this.world.stop(index);
    this.#changed(job, { declared });
    await this.insist(by, trap, (cron) => cron.ready());
  }

  /** The web process adds the tasks, so that they wait for a visit. */
  enqueue({ tasks, trap }) {
    return this.#risk(WEB, trap, false, async () => {
      for (const task of tasks) await this.#add(WEB, task);
      await this.world.cron(WEB).runDue();
    });
  }

  /** A process adds a task and starts it. */
  async enqueueAndRun({ by, task, trap }) {
    const { world } = this;
    // Spills keep their order among processes only to within the second for which a listing lasts.
    if (world.queue.sizeLimit) return this.enqueue({ tasks: [task], trap });
    await world.cron(by).ready();
    const done = await this.#risk(by, trap, true, async () => {
      await this.#add(by, task);
      await world.cron(by).runDue();
    });
    if (done) world.settled();
  }

  /** Owners repeat what was not acknowledged. */
  async insist(by, trap, order) {
    const act = () => order(this.world.cron(by));
    if (!(await this.#risk(by, trap, false, act))) await act();
  }

  /** Given time and visits, everything that was acknowledged ends. */
  async finish() {
    const { world } = this;
    for (let visits = 0, left = 1; left > 0; visits++) {
      assert.ok(visits < 100, 'the queue does not drain');
      world.pass(3 * RETRY_DELAY);
      await this.visit({ by: 0 });
      const { waiting, running, spilled } = (await world.cron(0).status()).tasks;
      left = waiting + running + spilled;
    }
    world.queue.drained();
  }

  #changed(job, parts) {
    const { jobs, now } = this.world;
    const model = jobs[job % jobs.length];
    model.change(parts, now);
    return model;
  }

  async #add(by, { delay, fails, padding = 0, ...input }) {
    const { world } = this;
    const key = ++this.#keys;
    const id = input.id ?? `task${key}`;
    const waiting = world.queue.holds(id);
    if (waiting === undefined || world.wreck.down) return;
    const runAt = delay ? world.now + delay * MINUTE : 0;
    const task = !waiting && world.queue.offered({ ...input, id, key, fails }, runAt);
    await world.cron(by).enqueue({
      ...input,
      id,
      handler: 'task',
      args: { key, padding: 'x'.repeat(padding) },
      retryDelay: RETRY_DELAY,
      ...(runAt && { runAt: new Date(runAt) }),
    });
    if (task && !world.wreck.down) world.queue.acknowledged(task);
  }

  /** Acts while the trap is armed. False if it struck. */
  async #risk(by, trap, claiming, act) {
    const { world } = this;
    const { wreck } = world;
    const drafts = world.drafts();
    wreck.arm(trap && { ...trap, fatal: trap.fatal && this.#crashes < MAX_CRASHES });
    world.checksPriority = !trap || (trap.fatal && this.#crashes < MAX_CRASHES);
    await act().catch((error) => {
      if (!wreck.struck) throw error;
    });
    await world.compacted(drafts);
    const { struck, down } = wreck;
    if (down) {
      this.#crashes++;
      await world.bury(by);
      for (const model of [...world.jobs, world.queue]) model.crashed(world.now, claiming);
    }
    wreck.arm(null);
    if (struck) this.strikes++;
    // A process that lives through a failed write has to make up for it at its next trigger.
    if (struck && !down && (claiming || by === WEB)) await world.cron(by).runDue();
    if (struck && !down && claiming) world.settled();
    // Such a line takes effect at the next write, which the host's next process makes.
    if (down && trap.when === 'nearly whole') await world.cron(by).ready();
    world.checksPriority = true;
    return !struck;
  }
}
