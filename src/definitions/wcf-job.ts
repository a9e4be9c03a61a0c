import type { Descriptions, Job } from '../model/job.js';
import { FieldError } from './checks.js';
import { type ChildValues, textOf } from './elements.js';
import { FIELDS } from './field-table.js';
import { usualModule } from './find-code.js';
import { buildJob } from './job-input.js';
import { checkSchedule, idPrefix, type ReadContext } from './parsed-file.js';
import { CRON_ELEMENTS, pickTime, writtenSchedule } from './wcf-schedule.js';

/** The fields that one element gives as it is, by key. The other elements need translating. */
const WCF_FIELDS = new Map(
  [...FIELDS.job, ...FIELDS.settings, ...FIELDS.policy].flatMap(({ key, wcf, type }) =>
    wcf ? [[key, { element: wcf, type }] as const] : [],
  ),
);
const PLAIN_ELEMENTS = [
  ...['classpath', 'classname', 'options', 'execmultiple', 'active', 'isdisabled'],
  ...CRON_ELEMENTS.values(),
  ...Array.from(WCF_FIELDS.values(), ({ element }) => element),
];

/** The children of <cronjob>, and their attributes. */
export const JOB_ELEMENTS = new Map<string, string[]>([
  ...PLAIN_ELEMENTS.map((name): [string, string[]] => [name, []]),
  ['expression', ['type']],
  ['description', ['language']],
]);

export function readJob(id: string, values: ChildValues, context: ReadContext): Job {
  const { owner, seed } = context;
  const { file } = context.report;
  const classpath = values.text('classpath');
  const classname = values.text('classname');
  const handler = classpath ?? classname;
  if (handler === undefined) {
    throw new FieldError('', '<classpath> or <classname> is missing, so the job has no handler.');
  }
  if (classpath && classname) {
    throw new FieldError('classname', 'give either <classpath> or <classname>, not both.');
  }
  const [active, disabled] = [values.flag('active'), values.flag('isdisabled')];
  const input: Record<string, unknown> = {
    id,
    formerly: readFormerIds(values, idPrefix(owner.name)),
    module: usualModule(handler, file, owner.folder),
    schedule: pickTime(writtenSchedule(values), `${seed}\n${id}`),
    description: readDescriptions(values),
    catchUp: values.flag('execmultiple') ? 'all' : 'once',
    enabled: active !== false && disabled !== true,
    // WCF 1.x, which names a classpath, locks a job unless its file says otherwise.
    canBeEdited: classpath === undefined,
    canBeDisabled: classpath === undefined,
  };
  for (const [key, { element, type }] of WCF_FIELDS) {
    const value = values.value(element, type);
    if (value !== undefined) input[key] = value;
  }
  const job = buildJob(input, owner.folder);
  job.options = listIn(values.text('options'));
  job.package = owner.name;
  job.handler = handler;
  job.source = { file, line: values.parent.line };
  checkSchedule(job, context);
  return job;
}

const listIn = (text = ''): string[] => text.match(/[^\s,]+/g) ?? [];

/** A package can name only its own jobs, with or without its prefix. */
function readFormerIds({ parent }: ChildValues, prefix: string): string[] {
  const names = listIn(parent.attributes.get('formerly'));
  return names.map((name) => (name.startsWith(prefix) ? name : prefix + name));
}

function readDescriptions(values: ChildValues): Descriptions {
  const entries = values
    .all('description')
    .map((element) => [
      element.attributes.get('language')?.toLowerCase() ?? '',
      textOf(element).trim(),
    ]);
  return Object.fromEntries(entries.filter(([, text]) => text !== ''));
}

/** The element that holds what the checks call `field`. */
export function elementOf(field: string, values: ChildValues): string {
  if (field === 'module') return values.all('classpath')[0] ? 'classpath' : 'classname';
  const element = CRON_ELEMENTS.get(field);
  if (element === undefined && field !== 'schedule') return WCF_FIELDS.get(field)?.element ?? field;
  return values.all('expression')[0] ? 'expression' : (element ?? field);
}
