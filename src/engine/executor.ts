import { AsyncLocalStorage } from 'node:async_hooks';
import type {
  Action,
  AnyHandler,
  Enqueue,
  Middleware,
  Perform,
  RunContext,
} from '../model/action.js';
import { isAlert } from '../model/alert.js';
import { callHandler, isHandler, whyUncallable } from '../model/handler.js';
import type { RunPolicy } from '../model/job.js';
import { type Advance, attemptKey } from '../model/run.js';
import { MAX_DELAY } from '../model/time.js';
import { formatDuration } from '../schedule/duration.js';
import { Attempt, LONG_GRACE_MS } from './attempt.js';
import { HandlerContext } from './handler-context.js';
import { callThrough } from './middleware.js';
import type { Reporter } from './reporter.js';
import type { AttemptResult, Claim } from './source.js';
import type { StepWorker } from './steps/contract.js';
import type { RunScope } from './steps/steps.js';

const GRACE_MS = 20;

export interface ExecutorOptions {
  handlers: Readonly<Record<string, unknown>>;
  /** The package's own handlers, which are not listed with the site's. */
  builtInHandlers?: Readonly<Record<string, AnyHandler>>;
  context: unknown;
  enqueue: Enqueue;
  root: string;
  scriptHost: readonly string[] | null;
  perform: Perform;
  /** What `use` has been given. It may grow at any time. */
  middleware: readonly Middleware[];
  reporter: Reporter;
}

/** Calls the code of attempts, and stops those that pass their timeout. */
export class Executor {
  private readonly attempts = new Set<Attempt>();
  private readonly current = new AsyncLocalStorage<RunScope<Attempt>>();
  private timer: NodeJS.Timeout | undefined;
  private timerAt = Infinity;

  constructor(private readonly options: ExecutorOptions) {}

  /** The attempts that have started and not ended. */
  get active(): ReadonlySet<Attempt> {
    return this.attempts;
  }

  get handlerNames(): string[] {
    return Object.keys(this.options.handlers);
  }

  get runnableNames(): string[] {
    return [...this.handlerNames, ...Object.keys(this.options.builtInHandlers ?? {})];
  }

  /** The attempt from whose code the present call comes, if it has not ended. */
  get caller(): Attempt | undefined {
    const attempt = this.current.getStore()?.attempt;
    return attempt?.result === null ? attempt : undefined;
  }

  /** The signal of the attempt from whose code the present call comes, if it holds its claim. */
  get callerSignal(): AbortSignal | undefined {
    const attempt = this.current.getStore()?.attempt;
    return attempt?.holdsClaim ? attempt.signal : undefined;
  }

  /** How far each attempt has come that has something to show, by `attemptKey`. */
  advances(): Map<string, Advance> {
    const all = Array.from(this.attempts, ({ claim, advance }) => ({ claim, advance }));
    return new Map(
      all.flatMap(({ claim, advance }) => (advance ? [[attemptKey(claim), advance]] : [])),
    );
  }

  isRunningTask(id: string): boolean {
    for (const { claim } of this.attempts) if (claim.id === id && claim.jobId === null) return true;
    return false;
  }

  canRun(action: Action): boolean {
    if (action.type === 'handler') return this.handler(action.name) !== undefined;
    return action.type !== 'missing';
  }

  /** `onEnd` is called once, and before this returns if the code is synchronous. */
  start(
    claim: Claim,
    { timeout, isolate }: Pick<RunPolicy, 'timeout' | 'isolate'>,
    worker: StepWorker,
    onEnd: (attempt: Attempt, result: AttemptResult) => void,
  ): Attempt {
    const { type } = claim.action;
    const inProcess = (type === 'function' || type === 'handler' || type === 'module') && !isolate;
    const grace = inProcess ? GRACE_MS : LONG_GRACE_MS;
    const ended = (_: Attempt, result: AttemptResult) => {
      this.attempts.delete(attempt);
      onEnd(attempt, result);
    };
    const attempt: Attempt = new Attempt(claim, {
      timeout,
      grace,
      worker,
      scope: this.current,
      ended,
    });
    this.attempts.add(attempt);
    attempt.start(() => this.current.run({ attempt }, this.invoke, attempt, isolate));
    if (attempt.result === null && attempt.deadline < this.timerAt) this.arm(attempt.deadline);
    return attempt;
  }

  /** The attempts are recorded as interrupted, and so are tried again. */
  interruptAll(reason: string): void {
    for (const attempt of this.attempts) attempt.stop('interrupted', reason);
  }

  /** Following `caller` slows every promise in the process, so it stops while nothing runs. */
  stopTracing(): void {
    this.current.disable();
  }

  close(): void {
    clearTimeout(this.timer);
    this.stopTracing();
  }

  private handler(name: string): AnyHandler | undefined {
    const { handlers, builtInHandlers = {} } = this.options;
    const all = Object.hasOwn(handlers, name) ? handlers : builtInHandlers;
    const handler = Object.hasOwn(all, name) ? all[name] : undefined;
    return isHandler(handler) ? handler : undefined;
  }

  /** Every attempt's code is called here, whatever its source and its action. */
  private readonly invoke = (attempt: Attempt, isolate: boolean): unknown => {
    const { context, enqueue, middleware } = this.options;
    const run = new HandlerContext(attempt, context, enqueue);
    // What makes the site's middleware fail is just what its owner has to be told of.
    if (middleware.length === 0 || isAlert(run)) {
      return this.callAction(attempt, run, isolate);
    }
    const code = async () => {
      try {
        await this.callAction(attempt, run, isolate);
      } finally {
        attempt.leaveSteps();
      }
    };
    return callThrough([...middleware], run, code, this.reportMisuse);
  };

  readonly reportMisuse = (message: string): void =>
    this.options.reporter.problem({ level: 'error', kind: 'handler', message });

  private callAction(attempt: Attempt, run: RunContext, isolate: boolean): unknown {
    const { root, scriptHost, perform } = this.options;
    const { action } = attempt.claim;
    if (action.type === 'function') return callable(action.run, 'Its run function')(run);
    if (action.type === 'missing') throw new Error(action.reason);
    if (action.type === 'handler') {
      const handler = this.handler(action.name);
      if (handler === undefined) throw new Error(`There is no handler "${action.name}"`);
      return callHandler(callable(handler, `The handler "${action.name}"`), run);
    }
    return perform(action, {
      ...{ run, isolate, root, scriptHost },
      setCode: (code) => attempt.setCode(code),
      steps: {
        refuse: (step, why) => attempt.steps.refuse(step, why),
        hold: (until) => void attempt.steps.calls.make(undefined, () => until),
        finish: (hasFailed) => attempt.finishSteps(hasFailed),
      },
    });
  }

  /** One timer serves all attempts, and is moved only when a deadline comes before it. */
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
    for (const attempt of this.attempts) {
      if (attempt.deadline > now) next = Math.min(next, attempt.deadline);
      else attempt.stop('timedOut', `Timed out after ${formatDuration(attempt.setup.timeout)}`);
    }
    if (next < Infinity) this.arm(next);
  }
}

function callable<Given>(handler: Given, name: string): Given {
  const reason = whyUncallable(handler);
  if (reason) throw new Error(`${name} ${reason}`);
  return handler;
}
