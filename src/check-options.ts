import { isHandler } from './model/handler.js';
import { checkRecord, isRecord, notThat } from './model/record.js';
import { checkKeys } from './model/spelling.js';
import type { Options } from './options.js';

type Rule = readonly [expected: string, test: (value: unknown) => boolean, within?: Rules];
type Rules = Record<string, Rule>;

const isText = (value: unknown) => typeof value === 'string' && value !== '';
const isTexts = (value: unknown) => Array.isArray(value) && value.every(isText);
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
  checkRecord(options, 'createCron takes an object of options');
  check(options as Record<string, unknown>, RULES, '');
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
    if (!rule[1](value)) {
      const given = Array.isArray(value) ? '' : notThat(value);
      throw new TypeError(`The option "${prefix}${name}" must be ${rule[0]}${given}`);
    }
    if (rule[2] && isRecord(value)) check(value, rule[2], `${prefix}${name}.`);
  }
}
