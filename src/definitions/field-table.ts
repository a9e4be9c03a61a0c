// Every field of a job or a task. The checks of `enqueue`, `schedule` and `edit`, the XML readers,
// the command line and the admin page are all made from these rows.

import type * as Input from '../model/inputs.js';
import type { RunPolicy } from '../model/job.js';
import type { ActionInput, RunPolicyInput, TaskInput } from '../model/task-input.js';
import type { Field, FieldRow } from './field-row.js';

/** One row for each key, so that the compiler finds a field that has a type and no row. */
type Rows<Shape, Except = never> = Record<Exclude<keyof Shape, Except>, FieldRow>;

export const PRIORITY_LABELS = { low: 'Low', medium: 'Medium', high: 'High', urgent: 'Urgent' };
/** Lowest first. A stored priority is its place in this list, counted from 1. */
export const PRIORITIES = Object.keys(PRIORITY_LABELS);

/** These are checked together, by `parseAction`. The page lays out a handler and a URL by hand. */
const ACTION: Rows<ActionInput> = {
  handler: {
    type: 'name',
    document: 'handler',
    flag: ['--handler <name>', 'a name in the site’s handlers option'],
  },
  module: {
    type: 'path',
    document: 'module',
    flag: ['--module <file>', 'a module that exports a function or a class'],
    form: { label: 'Module path', section: 'action', example: 'jobs/report.js', wide: true },
  },
  url: {
    type: 'text',
    document: 'url',
    flag: ['--url <url>', 'a URL to load'],
  },
  command: {
    type: 'text',
    document: 'command',
    flag: ['--command <line>', 'a shell command line'],
    form: { label: 'Command line', section: 'action', wide: true },
  },
  script: {
    type: 'longText',
    document: 'script',
    flag: ['--script <file>', 'a JavaScript or VBScript file, whose text is stored'],
    form: { label: 'Script', section: 'action' },
  },
  language: {
    type: 'text',
    goesWith: ['script'],
    choices: { javascript: 'JavaScript', vbscript: 'VBScript' },
    document: 'language',
    flag: ['--language <name>', 'of the script (default: VBScript for .vbs, else JavaScript)'],
    form: { label: 'Language', section: 'action' },
  },
  method: {
    type: 'text',
    goesWith: ['url'],
    document: 'method',
    flag: ['--method <method>', 'of the URL’s request'],
  },
  headers: {
    type: 'json',
    goesWith: ['url'],
    document: 'headers',
    flag: ['--header <"name: value">', 'of the URL’s request; repeatable'],
  },
  body: {
    type: 'longText',
    goesWith: ['url'],
    document: 'body',
    flag: ['--body <text>', 'of the URL’s request'],
  },
  auth: {
    type: 'json',
    goesWith: ['url'],
    document: 'auth',
    flag: ['--auth <user:password>', 'HTTP Basic authentication'],
  },
  cwd: {
    type: 'path',
    goesWith: ['command'],
    document: 'cwd',
    flag: ['--cwd <folder>', 'the command’s working directory (default: the site’s folder)'],
    form: { label: 'Working directory', section: 'action', example: "The site's folder" },
  },
  env: {
    type: 'json',
    goesWith: ['command'],
    document: 'env',
    flag: ['--env <NAME=value>', 'a variable for the command; repeatable'],
    form: {
      label: 'Environment',
      section: 'action',
      hint: "As JSON. It is added to the site's own, and is never shown again.",
      example: '{"PGHOST": "localhost"}',
    },
  },
  capture: {
    type: 'text',
    goesWith: ['url', 'command'],
    document: 'capture',
    flag: ['--capture <">file">', 'keep the output: ">file" replaces, ">>file" appends'],
    form: {
      label: 'Capture file',
      section: 'action',
      hint: '>file replaces it with the output, and >>file appends.',
      wide: true,
    },
  },
};

/** How a run is carried out. */
const POLICY: Rows<RunPolicyInput & RunPolicy> = {
  timeout: {
    type: 'duration',
    positive: true,
    default: 3_600_000,
    urlDefault: 30_000,
    wcf: 'timeout',
    document: 'timeout',
    documentDefault: 5000,
    flag: ['--timeout <duration>', 'such as 90s or 1h30m'],
    form: { label: 'Timeout', example: '1h, or 30s for a URL' },
  },
  retries: {
    type: 'count',
    default: 0,
    wcf: 'retries',
    document: 'retry-count',
    flag: ['--retries <n>', 'further attempts after a failure'],
    form: { label: 'Retries', hint: 'After a failure or a timeout.' },
  },
  retryDelay: {
    type: 'duration',
    default: 60_000,
    wcf: 'retrydelay',
    document: 'retry-delay',
    flag: ['--retry-delay <duration>', 'the wait before the first retry'],
    form: { label: 'Wait before a retry', hint: 'It doubles each time.' },
  },
  retryInterrupted: {
    type: 'boolean',
    default: true,
    document: 'retry-interrupted',
    flag: ['--retry-interrupted', 'try again if its process died'],
    form: { label: 'Retry after a crash', section: 'readOnly' },
  },
  isolate: {
    type: 'boolean',
    default: false,
    wcf: 'isolate',
    document: 'isolate',
    flag: ['--isolate', 'run a module outside the site’s process, where a timeout really stops it'],
    form: { label: 'Isolated', section: 'readOnly' },
  },
  priority: {
    type: 'priority',
    choices: PRIORITY_LABELS,
    default: 'medium',
    document: 'priority',
    flag: ['--priority <priority>', 'low, medium, high or urgent'],
    form: { label: 'Priority' },
  },
};

const ARGS: FieldRow = {
  type: 'json',
  wcf: 'args',
  document: 'args',
  flag: ['--args <json>', 'its arguments, as any JSON value'],
  form: { label: 'Arguments', section: 'about', hint: 'As JSON.', example: '{"order": 1042}' },
};

/** What `edit` can change about a job, besides its policy. */
const SETTINGS: Rows<Input.SettingsInput, keyof typeof POLICY> = {
  schedule: {
    type: 'schedule',
    required: true,
    flag: ['--schedule <schedule>', 'a cron expression, or a schedule as JSON'],
  },
  timezone: {
    type: 'text',
    default: null,
    wcf: 'timezone',
    flag: ['--timezone <zone>', 'an IANA zone for this job'],
    form: { label: 'Time zone', section: 'schedule', hint: "Leave it empty for the site's." },
  },
  description: {
    type: 'textByLanguage',
    storedAs: 'descriptions',
    default: '',
    flag: ['--description <text>', 'what it is for'],
    form: { label: 'Description', section: 'about', wide: true },
  },
  args: { ...ARGS, form: { label: 'Arguments', section: 'about', hint: 'As JSON.' } },
  catchUp: {
    type: 'choice',
    choices: { once: 'Run the latest', all: 'Run them all', skip: 'Skip them' },
    default: 'once',
    flag: ['--catch-up <rule>', 'which missed slots run'],
    form: { label: 'Missed slots', hint: 'After a time with no visits.' },
  },
  maxCatchUp: {
    type: 'count',
    positive: true,
    default: null,
    flag: ['--max-catch-up <n>', 'with "all", run only the newest n, or "none" for no cap'],
    form: { label: 'Most slots to catch up', example: 'No limit', hint: 'If all are run.' },
  },
};

/** What only a job's definition says. `run` has no row, since a function has no written form. */
const JOB: Rows<Input.JobInput, keyof Input.EditInput | 'run'> = {
  id: {
    type: 'name',
    required: true,
    form: { label: 'Name', section: 'about', name: 'name', hint: 'Optional.' },
  },
  formerly: { type: 'names', default: [] },
  enabled: { type: 'boolean', default: true },
  canBeEdited: { type: 'boolean', default: true, wcf: 'canbeedited' },
  canBeDisabled: { type: 'boolean', default: true, wcf: 'canbedisabled' },
  runOnInstall: { type: 'boolean', default: false },
};

const TASK: Rows<TaskInput, keyof typeof POLICY | keyof typeof ACTION> = {
  description: {
    type: 'text',
    default: '',
    document: 'description',
    flag: ['--description <text>', 'what it is for'],
    form: { label: 'Description', section: 'about', wide: true },
  },
  args: ARGS,
  id: {
    type: 'name',
    default: null,
    document: 'id',
    flag: ['--id <id>', 'an id that is waiting or running is not added again'],
    form: {
      label: 'Id',
      section: 'about',
      name: 'name',
      hint: 'An id that is in the queue is not added twice.',
    },
  },
  group: {
    type: 'name',
    default: null,
    document: 'group-id',
    flag: ['--group <name>', 'tasks of a group run one at a time, in order'],
    form: { label: 'Group', section: 'about', hint: 'Tasks of a group run one at a time.' },
  },
  runAt: {
    type: 'date',
    default: new Date(0),
    document: 'run-at',
    flag: ['--run-at <time>', 'an ISO time; with no offset it is in the site’s zone'],
    form: { label: 'Wait first', section: 'about', name: 'delay', example: 'Such as 10m or 2h' },
  },
  debounce: {
    type: 'duration',
    default: null,
    flag: [
      '--debounce <duration>',
      'with --id, start once it has not been added again for this long',
    ],
  },
  maxWait: {
    type: 'duration',
    default: null,
    flag: ['--max-wait <duration>', 'with --debounce, the longest that it is put off'],
  },
  wait: {
    type: 'boolean',
    storedAs: null,
    flag: ['--wait', 'run due tasks here, and show this one’s result'],
  },
};

const keyed = (rows: Record<string, FieldRow>): Field[] =>
  Object.entries(rows).map(([key, row]) => ({ key, storedAs: key, ...row }));

/** The rows, by what they belong to. A job has all but `task`, and a task no `settings` or `job`. */
export const FIELDS = {
  action: keyed(ACTION),
  policy: keyed(POLICY),
  settings: keyed(SETTINGS),
  job: keyed(JOB),
  task: keyed(TASK),
};
