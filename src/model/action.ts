import type { Run } from './run-view.js';
import type { StepCalls } from './step.js';
import type { Enqueued, EnqueueOptions, TaskInput } from './task-input.js';

/** What a handler is given. It never gets the request. */
export interface RunContext<Args = unknown, Context = unknown> extends StepCalls {
  /** The same over all attempts, so it serves as an idempotency key. */
  readonly id: string;
  /** Null for a task. */
  readonly jobId: string | null;
  readonly scheduledAt: Date;
  /** The last slot that ran. */
  readonly previousAt: Date | null;
  /** The last slot that succeeded. */
  readonly previousSuccessAt: Date | null;
  /** Starts at 1. */
  readonly attempt: number;
  readonly args: Args;
  readonly context: Context;
  /** Aborted by a timeout, a cancellation, a suspension or the end of the process. */
  readonly signal: AbortSignal;
  /** Adds a line to the run's output. Takes what `console.log` takes. */
  readonly log: (...parts: unknown[]) => void;
  /** Adds a task to the cron that runs this one. */
  readonly enqueue: Enqueue;
}

export interface Enqueue {
  (task: TaskInput & { wait: true }): Promise<Run>;
  (task: TaskInput, how?: EnqueueOptions): Promise<Enqueued>;
}

export type Handler<Args = unknown, Context = unknown> = (
  run: RunContext<Args, Context>,
) => unknown;

/** A handler that keeps its `this`, such as one that dependency injection has made. */
export interface HandlerInstance<Args = unknown, Context = unknown> {
  execute: Handler<Args, Context>;
}

/** A function, an instance, or a class of which each attempt gets a new instance. */
export type AnyHandler<Args = unknown, Context = unknown> =
  | Handler<Args, Context>
  | HandlerInstance<Args, Context>
  | (new () => { execute(run: RunContext<Args, Context>): unknown });

/** Wraps an attempt. `next` calls its code, and rejects with what that threw. */
export type Middleware<Context = unknown> = (
  run: RunContext<unknown, Context>,
  next: () => Promise<void>,
) => unknown;

export interface Capture {
  path: string;
  append: boolean;
}

export interface UrlAction {
  type: 'url';
  /** Holds no credentials: those written into a URL move to `auth`. */
  url: string;
  method: string;
  headers: Record<string, string>;
  body: string | null;
  auth: { username: string; password: string } | null;
  capture: Capture | null;
}

export interface CommandAction {
  type: 'command';
  /** An array runs with no shell; a string is a shell command line. */
  command: string | string[];
  cwd: string;
  /** Added to the site's environment. Left out if there are none. */
  env?: Record<string, string>;
  capture: Capture | null;
}

export interface ScriptAction {
  type: 'script';
  /** The source text. */
  script: string;
  language: 'javascript' | 'vbscript';
}

/** What a run does. Every kind but `function` is plain JSON. */
export type Action =
  | { type: 'function'; run: Handler }
  | { type: 'handler'; name: string }
  | { type: 'module'; path: string }
  | UrlAction
  | CommandAction
  | ScriptAction
  /** A declared job whose code was not found. It is listed, and never claimed. */
  | { type: 'missing'; reason: string };

/** The actions that are more than a call of the site's own function. */
export type OutsideAction = Exclude<Action, { type: 'function' | 'handler' | 'missing' }>;

/** What it takes to stand in for a module that calls its steps in another process. */
export interface StepControl {
  /** Fails the run, as this step's value is not JSON. */
  refuse(step: string, why: string): void;
  /** No sleep suspends the run before this resolves. */
  hold(until: Promise<void>): void;
  /** Call once the handler has settled. Gives a promise if steps are still at work. */
  finish(hasFailed: boolean): Promise<void> | undefined;
}

/** What `perform` is given, beside the action, for one attempt at it. */
export interface ActionCall {
  run: RunContext;
  isolate: boolean;
  /** The site's root. */
  root: string;
  /** The command that stands in for `cscript`, such as `['wine', 'cscript']`. */
  scriptHost: readonly string[] | null;
  /** Records the HTTP status or the exit code. */
  setCode(code: number): void;
  steps: StepControl;
}

/**
 * Rejects when the action failed. Once `run.signal` is aborted it stops the action, and settles
 * only when the action has really ended.
 */
export type Perform = (action: OutsideAction, call: ActionCall) => Promise<void>;
