import { fork } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { ON_SOURCE } from '../support/source.mjs';
import { LateSaves } from './late-saves.mjs';

const WORKER = fileURLToPath(new URL('./worker.mjs', import.meta.url));

/** Keeps `plan.processes` workers alive, as a host does. */
export class Fleet {
  /** Those that have opened the store. */
  ready = new Set();
  deaths = 0;
  /** Errors that the workers reported, and how often. */
  problems = new Map();
  lateSaves = new LateSaves();
  #all = new Set();
  #born = 0;
  #stopping = false;

  constructor(plan, note, clock) {
    Object.assign(this, { plan, note, clock });
    for (let place = 0; place < plan.processes; place++) this.#start(place % plan.sites);
  }

  tell(worker, order) {
    // It may have died already.
    worker.send(order, () => {});
  }

  tellAll(order) {
    for (const worker of this.ready) this.tell(worker, order);
  }

  /** `share` is from 0 to 1. With `starting`, one that is still opening the store may be chosen. */
  pick(share, starting = false) {
    const workers = [...(starting ? this.#all : this.ready)];
    return workers[Math.floor(share * workers.length)];
  }

  kill(worker) {
    this.note('doomed', worker.who);
    this.ready.delete(worker);
    worker.kill('SIGKILL');
  }

  async stop() {
    this.#stopping = true;
    const ends = [...this.#all].map(async (worker) => {
      const hung = setTimeout(() => worker.kill('SIGKILL'), 30_000);
      if (this.ready.has(worker) && worker.connected) worker.disconnect();
      else this.kill(worker);
      await once(worker, 'exit');
      clearTimeout(hung);
    });
    await Promise.all(ends);
  }

  #start(site) {
    const who = `w${++this.#born}`;
    const setup = JSON.stringify({ plan: this.plan, who, site, time: this.clock() });
    const worker = Object.assign(fork(WORKER, [setup], { execArgv: [ON_SOURCE] }), { who });
    this.#all.add(worker);
    worker.on('message', ({ ready, problem, checkpoint }) => {
      if (checkpoint) this.lateSaves.keep(checkpoint);
      if (ready && this.#all.has(worker) && !worker.killed) this.ready.add(worker);
      if (problem) this.problems.set(problem, (this.problems.get(problem) ?? 0) + 1);
    });
    worker.on('exit', (code, signal) => {
      this.#all.delete(worker);
      this.ready.delete(worker);
      if (code !== 0 || !this.#stopping) this.note('exited', who, signal ?? code);
      if (this.#stopping) return;
      this.deaths++;
      this.#start(site);
    });
  }
}
