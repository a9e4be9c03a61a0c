import type { Duration } from '../schedule/types.js';

// What callers give to `enqueue`. Jobs take the same actions and policy.

export type PriorityName = 'low' | 'medium' | 'high' | 'urgent';

/** Exactly one of `handler`, `module`, `url`, `command` and `script`, or a job's `run`. */
export interface ActionInput {
  /** A name in the `handlers` option. */
  handler?: string;
  /** The path of a module that exports a function, or a class with `execute(run)`. */
  module?: string;
  url?: string;
  /** Defaults to GET, or to POST when there is a body. */
  method?: string;
  headers?: Record<string, string>;
  body?: string;
  /** HTTP Basic authentication. */
  auth?: { username: string; password: string };
  /** An array runs with no shell; a string is a shell command line. */
  command?: string | readonly string[];
  /** The command's working directory. The site's root by default. */
  cwd?: string;
  /** Variables for the command, added to the site's own. An undefined one is left out. */
  env?: Readonly<Record<string, string | undefined>>;
  /** For a URL or a command: `'>file'` replaces the file after a success, `'>>file'` appends. */
  capture?: string;
  /** Source text. */
  script?: string;
  /** JavaScript by default, or VBScript. */
  language?: string;
}

export interface RunPolicyInput {
  /** 1 hour by default, and 30 seconds for a URL. It aborts `signal`. */
  timeout?: Duration;
  /** Further attempts after a failure or a timeout. None by default. */
  retries?: number;
  /** The wait before the first retry, 60 seconds by default. It doubles with each further one. */
  retryDelay?: Duration;
  /** Whether a run whose process died is tried again. True by default. */
  retryInterrupted?: boolean;
  /** Runs a `module` outside the site's process, where a timeout really stops it. */
  isolate?: boolean;
  /** Medium by default. */
  priority?: PriorityName | 1 | 2 | 3 | 4;
}

export interface TaskInput extends RunPolicyInput, ActionInput {
  /** An id that is already waiting or running is not added again. */
  id?: string;
  /** Any JSON value. */
  args?: unknown;
  /** Tasks of one group run one at a time, in the order added. */
  group?: string;
  description?: string;
  runAt?: Date;
  /**
   * With an `id`: start once no further enqueue has come for this long, with the latest `args`.
   * An enqueue during the run makes one more run.
   */
  debounce?: Duration;
  /** With `debounce`: start this long after the first enqueue at the latest. */
  maxWait?: Duration;
  /** Resolve with the finished run, not as soon as the task is on disk. */
  wait?: boolean;
}

export interface EnqueueOptions {
  /** With a SQL store: the app's connection, in an open transaction. The task exists if that commits. */
  transaction?: unknown;
}

export interface Enqueued {
  id: string;
  /** False if a task with this id was there already, so that this call makes no further run. */
  added: boolean;
}
