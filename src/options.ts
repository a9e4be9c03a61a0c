import type { AnyHandler } from './model/action.js';
import type { Alert } from './model/alert.js';
import type { Bundle } from './model/bundle.js';
import { isHandler } from './model/callback-style.js';
import type { JobInput } from './model/inputs.js';
import type { Logger } from './model/log.js';
import { checkKeys } from './model/spelling.js';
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

type Rule = readonly [expected: string, test: (value: unknown) => boolean, within?: Rules];
type Rules = Record<string, Rule>;

const isText = (value: unknown) => typeof value === 'string' && value !== '';
const isTexts = (value: unknown) => Array.isArray(value) && value.every(isText);
const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
const isFunction = (value: unknown) => typeof value === 'function';
const having = (method: string) => (value: unknown) => isFunction(Object(value)[method]);

const PATH: Rule = ['a path', isText];
const ADDRESS: Rule = ['an address', isText];
const NAMES: Rule = ['an array of names', isTexts];
const FLAG: Rule = ['true or false', (value) => typeof value === 'boolean'];
const COUNT: Rule = ['a whole number above 0', (n) => Number.isInteger(n) && (n as number) > 0];

const RULES: Record<keyof Options, Rule> = {
  root: PATH,
  definitions: ['a path or an array of paths', (value) => isText(value) || isTexts(value)],
  packages: NAMES,
  bundle: [
    'the default export of the file that "visitcron bundle" writes',
    (value) => isRecord(value) && isRecord(value.sources) && isRecord(value.modules),
  ],
  jobs: ['an array of jobs', Array.isArray],
  handlers: [
    'an object of functions, or of classes or instances with execute(run)',
    (all) => isRecord(all) && Object.values(all).every(isHandler),
  ],
  options: NAMES,
  context: ['anything', () => true],
  stateDir: PATH,
  store: ['a store', having('connect')],
  timezone: ['the name of a zone', isText],
  now: ['a function that gives milliseconds', isFunction],
  concurrency: COUNT,
  limits: ['an object of limits by handler', isRecord],
  timer: FLAG,
  keepAwake: [
    "the full address of the site's beacon, such as https://example.com/cron/beacon, or { url, always, every }",
    (value) => /^https?:\/\/./i.test(isRecord(value) ? String(value.url) : String(value)),
    {
      url: ADDRESS,
      always: FLAG,
      every: ['a duration', (value) => isText(value) || typeof value === 'number'],
    },
  ],
  execute: FLAG,
  queue: [
    'an object',
    isRecord,
    { sizeLimit: COUNT, pickupDir: PATH, priorityDir: PATH, maxTaskBytes: COUNT },
  ],
  scriptHost: [
    'a command as an array',
    (value) => isTexts(value) && isText((value as string[])[0]),
  ],
  runLog: [
    'a path or { path, maxBytes }',
    (log) => isText(Object(log).path ?? log),
    { path: PATH, maxBytes: COUNT },
  ],
  alerts: [
    '{ email, url, handler }',
    isRecord,
    {
      email: ADDRESS,
      url: ADDRESS,
      handler: ['a name or a function, or have execute(run)', (h) => isText(h) || isHandler(h)],
    },
  ],
  logger: ['an object with an error method', having('error')],
  guest: FLAG,
};

const RATE =
  /^[1-9]\d{0,14} ?\/ ?([1-9]\d{0,8} ?)?(ms|s|m|h|d|w|(sec|second|min|minute|hr|hour|day|week)s?)$/;
const LIMIT: Rule = [
  '{ concurrency, rate }',
  isRecord,
  {
    concurrency: COUNT,
    rate: [
      "a count and a time, such as '100/1h'",
      (rate) => typeof rate === 'string' && RATE.test(rate),
    ],
  },
];

export function checkOptions(options: unknown): void {
  if (!isRecord(options)) throw new TypeError('createCron takes an object of options');
  check(options, RULES, '');
  const { store, stateDir, queue, limits, handlers = {} } = options as Options;
  if (limits) checkLimits(limits, Object.keys(handlers));
  if (store && queue?.sizeLimit && !queue.pickupDir && !stateDir) {
    throw new TypeError(
      'With the option "store", "queue.sizeLimit" needs a "queue.pickupDir" to spill to',
    );
  }
}

/** A limit under a mistyped name would leave its handler with none. */
function checkLimits(limits: Record<string, unknown>, handlers: string[]): void {
  const names = handlers.length > 0 ? handlers : Object.keys(limits);
  const unknown = (name: string, hint: string) =>
    new TypeError(`The option "limits" names "${name}", which is not in "handlers".${hint}`);
  checkKeys(limits, names, unknown);
  check(limits, Object.fromEntries(names.map((name) => [name, LIMIT])), 'limits.');
}

function check(values: Record<string, unknown>, rules: Rules, prefix: string): void {
  const unknown = (name: string, hint: string) =>
    new TypeError(`Unknown option "${prefix}${name}".${hint}`);
  checkKeys(values, Object.keys(rules), unknown);
  for (const name of Object.keys(values)) {
    const value = values[name];
    const rule = rules[name] as Rule;
    if (value === undefined) continue;
    if (!rule[1](value)) throw new TypeError(`The option "${prefix}${name}" must be ${rule[0]}`);
    if (rule[2] && isRecord(value)) check(value, rule[2], `${prefix}${name}.`);
  }
}
