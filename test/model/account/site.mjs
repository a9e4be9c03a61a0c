import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { MINUTE, RETRY_DELAY } from '../job-model.mjs';
import { scheduleOf } from '../world.mjs';
import { Wreck } from '../wreck.mjs';
import { JobAccount } from './job-account.mjs';
import { TaskAccount } from './task-account.mjs';

/** The process through which the owner looks and gives orders. Processes 0 and 1 do the runs. */
export const OWNER = 2;

/** A site of three processes on one store, and the accounts of its work. */
export class Site {
  now = Date.parse('2026-01-05T12:01:00Z');
  folder = mkdtempSync(join(tmpdir(), 'visitcron-account-'));
  wreck = new Wreck(this.folder);
  tasks = new TaskAccount();
  /** For each account, whether its code `works`, `throws`, is `flaky` or `kills` its process. */
  moods = new Map();
  /** The jobs and tasks that the owner saw at the last audit. */
  shown;
  #processes = [];
  #recorded = 0;
  #violation = null;

  /** With no `store`, the site has the file store. */
  constructor({ jobs, oneOff, taskMood }, createCron, store) {
    this.createCron = createCron;
    this.store = store && this.wreck.around(store);
    this.declared = jobs.map((job, index) => new JobAccount(`job${index}`, job, this.now));
    const at = this.now + oneOff.after * MINUTE;
    this.oneOff = new JobAccount('job9', { ...oneOff, at }, this.now);
    this.jobs = [...this.declared, this.oneOff];
    for (const job of this.jobs) this.moods.set(job, job.declared.mood);
    this.moods.set(this.tasks, taskMood);
  }

  pass(ms) {
    this.now += ms;
    for (const job of this.jobs) job.passed(this.now);
  }

  /** Starts the process if need be. Each start schedules the one-off. */
  async cron(index) {
    if (this.#processes[index]) return this.#processes[index];
    const cron = this.#create(index);
    this.#processes[index] = cron;
    const { id, declared } = this.oneOff;
    const schedule = { at: new Date(declared.at) };
    await cron.schedule({ id, schedule, handler: 'oneOff', ...policyOf(declared) });
    return cron;
  }

  async stop(index) {
    await this.#processes[index]?.close(this.wreck.down ? { timeout: 0 } : {});
    this.#processes[index] = undefined;
  }

  /** Brings the accounts up to date with history, and throws if any work is unaccounted for. */
  async audit() {
    if (this.#violation) throw this.#violation;
    const cron = await this.cron(OWNER);
    const { problems } = await cron.health();
    const [jobs, tasks, runs] = [await cron.jobs(), await cron.tasks(), await cron.runs()];
    this.shown = { jobs, tasks, problems };
    for (const run of runs.reverse().slice(this.#recorded)) {
      (this.jobs.find(({ ids }) => ids.includes(run.jobId)) ?? this.tasks).recorded(run);
    }
    this.#recorded = runs.length;
    for (const job of this.jobs) job.check(this.view(job), problems, this.now);
    this.tasks.check(tasks, problems);
  }

  view(job) {
    return this.shown.jobs.find(({ id }) => id === job.id);
  }

  async close() {
    this.wreck.arm(null);
    for (const cron of this.#processes) await cron?.close({ timeout: 0 });
    this.wreck.restore();
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 });
  }

  #create(index) {
    return this.createCron({
      root: this.folder,
      definitions: [],
      ...(this.store ? { store: this.store } : { stateDir: this.folder }),
      timezone: 'UTC',
      now: () => this.now,
      execute: index !== OWNER,
      jobs: this.declared.map((job) => ({
        id: job.id,
        ...(job.ids.length > 1 && { formerly: job.ids.slice(1) }),
        schedule: scheduleOf(job.declared.every),
        ...policyOf(job.declared),
        run: this.#handler(job),
      })),
      handlers: { oneOff: this.#handler(this.oneOff), task: this.#handler(this.tasks) },
      logger: { error() {} },
    });
  }

  #handler(account) {
    return (run) => {
      if (this.wreck.down) return;
      const mood = this.moods.get(account);
      const succeeds = mood === 'works' || (mood === 'flaky' && run.scheduledAt.getUTCHours() % 2);
      try {
        account.started(run, succeeds);
      } catch (error) {
        // The engine would take it for a failure of the run.
        this.#violation ??= error;
      }
      if (mood === 'kills') this.wreck.kill();
      if (!succeeds) throw new Error('as planned');
    };
  }
}

function policyOf({ catchUp, maxCatchUp, retries, retryInterrupted }) {
  const cap = catchUp === 'all' && maxCatchUp && { maxCatchUp };
  return { catchUp, ...cap, retries, retryDelay: RETRY_DELAY, retryInterrupted };
}
