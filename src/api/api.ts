import { createHmac, randomBytes } from 'node:crypto';
import type { Engine } from '../engine/engine.js';
import { formatProblem, type Problem } from '../model/problem.js';
import type { Run } from '../model/run-view.js';
import { measureDelay } from './delay.js';
import { Enqueuer, type QueueSetup } from './enqueuer.js';
import { FormerStores } from './former-stores/former-stores.js';
import { JobControl } from './job-control.js';
import { jobProblems } from './job-health.js';
import { JobList } from './job-list.js';
import { JobRuns } from './job-runs.js';
import { jobUpdater } from './job-update.js';
import { Jobs } from './jobs.js';
import { claimKey, releaseKey } from './keys.js';
import { queueProblems } from './queue-health.js';
import { findRuns } from './runs.js';
import { TaskControl } from './task-control.js';
import { TaskCounts } from './task-counts.js';
import { TaskList } from './task-list.js';
import { trafficProblems } from './traffic-health.js';
import type { AlertChannel, AlertTest, ClaimKeyOptions, RunsQuery, Status } from './types.js';

const PAUSED: Problem = {
  level: 'warning',
  kind: 'paused',
  message: 'Everything is paused. No job or task starts until it is resumed.',
};

export interface ApiOptions extends QueueSetup {
  /** What was found when the store was opened. */
  openingProblems: readonly Problem[];
  setupProblems(): Promise<Problem[]>;
  idleStops(): Problem[];
  alertChannels: readonly AlertChannel[];
  testAlert(): Promise<AlertTest[]>;
}

/** The methods of a cron that has reached its store. Those about the site as a whole are here. */
export class Api {
  readonly jobs: Jobs;
  readonly control: JobControl;
  readonly jobRuns: JobRuns;
  readonly enqueue: Enqueuer;
  readonly tasks: TaskList;
  readonly taskCounts: TaskCounts;
  readonly taskControl: TaskControl;
  readonly formerStores: FormerStores;
  private readonly list: JobList;

  constructor(
    private readonly engine: Engine,
    private readonly options: ApiOptions,
  ) {
    this.list = new JobList(engine);
    this.jobs = new Jobs(engine, this.list);
    const update = jobUpdater(engine, this.list);
    this.control = new JobControl(engine, update, options.startsWork);
    this.jobRuns = new JobRuns(engine, update);
    this.enqueue = new Enqueuer(engine, options);
    this.taskCounts = new TaskCounts(engine, options.folders);
    this.tasks = new TaskList(engine, options.folders, this.taskCounts);
    this.taskControl = new TaskControl(engine, options, this.taskCounts);
    this.formerStores = new FormerStores(engine);
  }

  runs(query: RunsQuery): Promise<Run[]> {
    return findRuns(this.engine, query);
  }

  claimKey(key: string, how: ClaimKeyOptions): Promise<boolean> {
    return claimKey(this.engine, key, how);
  }

  releaseKey(key: string): Promise<void> {
    return releaseKey(this.engine, key);
  }

  testAlert(): Promise<AlertTest[]> {
    return this.options.testAlert();
  }

  async ready(): Promise<void> {
    await this.engine.refresh();
    const { definitions, fault } = this.engine.options;
    const all = [...definitions.problems, ...(fault.problem ? [fault.problem] : [])];
    const problems = all.filter(({ level }) => level === 'error');
    if (problems.length === 0) return;
    const messages = problems.map(formatProblem);
    const errors = messages.map((message) => new Error(message));
    throw Object.assign(new AggregateError(errors, messages.join('\n')), { problems });
  }

  async pause(paused: boolean): Promise<void> {
    const { engine } = this;
    await engine.refresh();
    const ends = !paused && engine.poller.settings.paused;
    await engine.store.configure(ends ? { paused, resumedAt: engine.now() } : { paused }, true);
    await engine.refresh();
    engine.reporter.emit('paused', paused);
  }

  /** Of two processes that make the first key at once, the later wins, and both then use that. */
  async sign(text: string): Promise<string> {
    if (typeof text !== 'string') throw new TypeError('sign takes text');
    const { engine } = this;
    await engine.refresh();
    if (engine.poller.settings.signingKey === undefined) {
      await engine.store.configure({ signingKey: randomBytes(32).toString('base64url') }, true);
      await engine.refresh();
    }
    const key = engine.poller.settings.signingKey as string;
    return createHmac('sha256', key).update(text).digest('base64url');
  }

  async status(countsMaxAge: number): Promise<Status> {
    const { engine } = this;
    await engine.refresh();
    const tasks = await this.taskCounts.totals(countsMaxAge);
    const { paused = false, lastTrigger } = engine.poller.settings;
    const triggers = [lastTrigger ?? [], engine.clock.lastTrigger ?? []].flat();
    const last = triggers.sort((a, b) => a.at - b.at).at(-1);
    return {
      store: engine.store.location,
      timezone: engine.options.definitions.zone ?? 'UTC',
      now: new Date(engine.now()),
      paused,
      lastTrigger: last ? { at: new Date(last.at), by: last.by } : null,
      jobs: this.list.all().length,
      tasks,
      handlers: engine.executor.handlerNames,
      alerts: [...this.options.alertChannels],
    };
  }

  /** The problems of `health()`. It rejects if the store cannot be used, which the caller reports. */
  async problems(): Promise<Problem[]> {
    const { engine, options } = this;
    await engine.refresh();
    const inspection = await engine.store.inspect(true);
    await engine.checkClaims(inspection.tasks.waiting > 0);
    const delay = await measureDelay(engine, inspection.tasks.running);
    return [
      ...inspection.problems,
      ...options.openingProblems,
      ...(await this.formerStores.problems()),
      ...engine.options.definitions.problems,
      ...(await options.setupProblems()),
      ...(engine.poller.settings.paused ? [{ ...PAUSED }] : []),
      ...(await jobProblems(engine, this.list.all(), delay)),
      ...(await trafficProblems(engine, this.list)),
      ...(await queueProblems(engine, inspection, delay)),
      ...options.idleStops(),
      ...engine.clock.problems(),
      ...((await options.folders?.problems()) ?? []),
    ];
  }
}
