import { AsyncLocalStorage } from 'node:async_hooks';
import type { Action, Handler, Perform } from '../model/action.js';
import { formatDuration } from '../schedule/duration.js';
import type { Execution } from './execution.js';
import { Given } from './given.js';

/** A longer delay would make a timer fire at once. */
export const MAX_DELAY = 2 ** 31 - 1;

const LONG_GRACE_MS = 2500;

export interface RunnerSetup {
  handlers: Readonly<Record<string, unknown>>;
  context: unknown;
  root: string;
  scriptHost: readonly string[] | null;
  perform: Perform;
}

/** Starts executions and stops those that overrun. */
export class Runner {
  /** Those whose code is running and that have not been stopped. */
  readonly active = new Set<Execution>();
  /** Tracing slows every promise in the process, so it starts only once something waits. */
  private tracing = false;
  private readonly current = new AsyncLocalStorage<Execution>();
  private timer: NodeJS.Timeout | undefined;
  private timerAt = Infinity;

  constructor(private readonly setup: RunnerSetup) {}

  knows(action: Action): boolean {
    if (action.type === 'handler') return this.handler(action.name) !== undefined;
    return action.type !== 'missing';
  }

  /** The kinds of task that this process can run. */
  kinds(): string[] {
    const names = Object.keys(this.setup.handlers).map((name) => `handler:${name}`);
    return [...names, 'module', 'url', 'command', 'script'];
  }

  run(execution: Execution, action: Action, isolate: boolean): void {
    const code = () => this.invoke(execution, action, isolate);
    execution.deadline = performance.now() + execution.timeout;
    execution.traced = this.tracing || execution.group !== null;
    // A child process takes a moment to die, and a group's next task should not overlap this one.
    const inProcess = ['function', 'handler', 'module'].includes(action.type) && !isolate;
    if (!inProcess || execution.group !== null) execution.grace = LONG_GRACE_MS;
    this.active.add(execution);
    execution.start(execution.traced ? () => this.current.run(execution, code) : code);
    if (execution.ending === null && execution.deadline < this.timerAt)
      this.arm(execution.deadline);
  }

  forget(execution: Execution): void {
    this.active.delete(execution);
  }

  /** Makes `callers` exact for the executions that start from now on. */
  trace(): void {
    this.tracing = true;
  }

  /** The executions from whose code the present call may come. */
  callers(): Execution[] {
    this.trace();
    const caller = this.current.getStore();
    if (caller && this.active.has(caller)) return [caller];
    return [...this.active].filter((execution) => !execution.traced);
  }

  /** For when nothing runs. */
  rest(): void {
    this.current.disable();
  }

  close(): void {
    clearTimeout(this.timer);
    this.rest();
  }

  private handler(name: string): Handler | undefined {
    const { handlers } = this.setup;
    const handler = Object.hasOwn(handlers, name) ? handlers[name] : undefined;
    return typeof handler === 'function' ? (handler as Handler) : undefined;
  }

  private invoke(execution: Execution, action: Action, isolate: boolean): unknown {
    const { context, root, scriptHost, perform } = this.setup;
    const run = new Given(execution, context);
    if (action.type === 'function') return action.run(run);
    if (action.type === 'missing') throw new Error(action.reason);
    if (action.type === 'handler') {
      const handler = this.handler(action.name);
      if (handler === undefined) throw new Error(`There is no handler "${action.name}"`);
      if (typeof handler.prototype?.execute !== 'function') return handler(run);
      return new (handler as unknown as new () => { execute: Handler })().execute(run);
    }
    const setCode = (code: number) => {
      execution.code = code;
    };
    return perform(action, { run, isolate, root, scriptHost, setCode });
  }

  /** One timer serves all executions, and is moved only when a deadline comes before it. */
  private arm(at: number): void {
    clearTimeout(this.timer);
    this.timerAt = at;
    const delay = Math.min(Math.ceil(at - performance.now()), MAX_DELAY);
    this.timer = setTimeout(() => this.expire(), Math.max(1, delay)).unref();
  }

  private expire(): void {
    this.timerAt = Infinity;
    const now = performance.now();
    let next = Infinity;
    for (const execution of this.active) {
      if (execution.deadline > now) next = Math.min(next, execution.deadline);
      else execution.stop('timedOut', `Timed out after ${formatDuration(execution.timeout)}`);
    }
    if (next < Infinity) this.arm(next);
  }
}
