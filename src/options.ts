import type { AnyHandler } from './model/action.js';
import type { Alert } from './model/alert.js';
import type { Bundle } from './model/bundle.js';
import type { JobInput } from './model/inputs.js';
import type { Logger } from './model/log.js';
import type { HandlerLimit } from './model/task.js';
import type { Duration } from './schedule/types.js';
import type { Store } from './store/contract.js';

/** By name: functions, or classes or instances with `execute(run)`. */
// biome-ignore lint/suspicious/noExplicitAny: each handler declares its own type of arguments
export type Handlers<Context = unknown> = Record<string, AnyHandler<any, Context>>;

export interface QueueOptions {
  /** With this many tasks waiting or running, ordinary ones spill to the pickup folder. */
  sizeLimit?: number;
  /** Job documents in it become tasks while the queue is under its limit. */
  pickupDir?: string;
  /** Job documents in it always become tasks. */
  priorityDir?: string;
  /** The most bytes of a task's arguments. 1 MB by default. */
  maxTaskBytes?: number;
}

export interface AlertOptions<Context = unknown> {
  /** Addresses, separated by commas. The mail goes through the host's `sendmail`. */
  email?: string;
  /** Each alert is posted to it as JSON. */
  url?: string;
  /** A name in `handlers`, or a handler itself. Its `args` are the alert. */
  handler?: string | AnyHandler<Alert, Context>;
}

export interface KeepAwakeOptions {
  /** The public address of the site's own beacon route. */
  url: string;
  /** Also stay awake for future slots. */
  always?: boolean;
  /** The time between requests, which has to be below the host's idle time. 3 seconds by default. */
  every?: Duration;
}

export interface Options<Context = unknown, Named extends Handlers<Context> = Handlers<Context>> {
  /** The base of relative paths. Defaults to the working directory, or a bundled site's folder. */
  root?: string;
  /** Files or folders. Defaults to what `root` holds of cronjobs.xml, cronjob.xml and package.xml. */
  definitions?: string | readonly string[];
  /** npm packages whose jobs to load. No dependency's jobs run unless it is named here. */
  packages?: readonly string[];
  /** The default export of the file that `visitcron bundle` writes, for a site that is built. */
  bundle?: Bundle;
  jobs?: readonly JobInput<Context>[];
  /** For tasks, and for a classpath or classname with the same base name. */
  handlers?: Named;
  /** The names that are on, for WCF's `<options>`. */
  options?: readonly string[];
  /** Handed to in-process handlers. */
  context?: Context;
  /** The file store's folder. The default is outside the site, so that it outlives a deploy. */
  stateDir?: string;
  /** Another store, in place of the file store. */
  store?: Store;
  /** An IANA zone. Defaults to the process's. */
  timezone?: string;
  /** The clock of schedules and retry delays. Timeouts and leases use the real one. */
  now?: () => number;
  /** Runs at once in this process. 4 by default. */
  concurrency?: number;
  /** By handler, how many of its tasks run at once and how often they start, in all processes. */
  limits?: Readonly<Record<string, HandlerLimit>>;
  /** Also wake by a timer, which does not keep the process alive. */
  timer?: boolean;
  /** The site's own beacon. It is requested while work is left, so that the host does not stop the site. */
  keepAwake?: string | KeepAwakeOptions;
  /** With false, this process only enqueues and steers, and leaves runs to `visitcron work`. */
  execute?: boolean;
  queue?: QueueOptions;
  /** The command that runs VBScript, such as `['wine', 'cscript']`. On Windows, `cscript`. */
  scriptHost?: readonly string[];
  /** A text file with a line for every run. At `maxBytes`, 1 MB by default, it moves to `.1`. */
  runLog?: string | { path: string; maxBytes?: number };
  /** Where to tell when an error of `health()` begins and ends. */
  alerts?: AlertOptions<Context>;
  /** Gets problems and failed runs. Defaults to stderr. */
  logger?: Logger;
  /**
   * For a tool beside the site, such as the CLI. It takes the site's zone from the store, lists
   * the site's jobs in code too, and runs something only when told to.
   */
  guest?: boolean;
}
