import type { EventEmitter } from 'node:events';
import { type Logger, logFailure, logLine } from '../model/log.js';
import { formatProblem, messageOf, type Problem } from '../model/problem.js';
import type { RunRecord } from '../model/run.js';
import { viewRun } from '../model/run-view.js';

const REPEAT_AFTER_MS = 10 * 60_000;
const REMEMBERED = 1000;

/** Tells listeners and the logger what happens. Nothing that they throw gets back to the engine. */
export class Reporter {
  private readonly loggedAt = new Map<string, number>();

  constructor(
    private readonly events: EventEmitter,
    private readonly logger: Logger,
  ) {}

  wants(event: RunRecord['status'] | 'enqueued'): boolean {
    const { events } = this;
    return (
      events.listenerCount(event) > 0 || (event !== 'enqueued' && events.listenerCount('run') > 0)
    );
  }

  run(record: RunRecord, thrown?: unknown): void {
    const { status, jobId, error, stack } = record;
    if (status === 'failed' || status === 'timedOut' || status === 'interrupted') {
      const subject = jobId === null ? `Task "${record.description}"` : `Job "${jobId}"`;
      const verb = status === 'interrupted' ? 'was interrupted' : 'failed';
      if (this.mayLog(`${subject} ${verb}`)) {
        logFailure(this.logger, `${subject} ${verb}: ${error}`, thrown, stack);
      }
    }
    if (!this.wants(status)) return;
    const run = viewRun(record);
    const values = thrown === undefined ? [run] : [run, thrown];
    this.emit('run', ...values);
    this.emit(status, ...values);
  }

  /** The same `key` is reported at most once in ten minutes. */
  problem(problem: Problem, key = formatProblem(problem)): void {
    if (!this.mayLog(key)) return;
    this.log(problem.level, formatProblem(problem));
    this.emit('problem', problem);
  }

  emit(event: string, ...values: unknown[]): void {
    const failed = (error: unknown) => {
      const message = `A listener of "${event}" failed: ${messageOf(error)}`;
      if (this.mayLog(message)) this.log('error', message);
    };
    for (const listener of this.events.rawListeners(event)) {
      try {
        const result: unknown = listener.apply(this.events, values);
        if (result instanceof Promise) result.catch(failed);
      } catch (error) {
        failed(error);
      }
    }
  }

  /** True at most once in ten minutes for each key. */
  private mayLog(key: string): boolean {
    const now = performance.now();
    if (now - (this.loggedAt.get(key) ?? -Infinity) < REPEAT_AFTER_MS) return false;
    if (this.loggedAt.size >= REMEMBERED) this.loggedAt.clear();
    this.loggedAt.set(key, now);
    return true;
  }

  private log(level: Problem['level'], message: string): void {
    logLine(this.logger, level, message);
  }
}
