import type { Descriptions, Job } from '../model/job.js';
import { candidatesOf } from './classpath.js';
import { textOf, type Values } from './elements.js';
import { FieldError } from './fields.js';
import { buildJob } from './job-input.js';
import type { ReadContext } from './reading.js';
import { CRON_ELEMENTS, pickTime, writtenSchedule } from './wcf-schedule.js';

const FLAGS = ['execmultiple', 'canbeedited', 'canbedisabled', 'active', 'isdisabled', 'isolate'];
const TEXTS = ['classpath', 'classname', 'options', 'timezone', 'timeout', 'retries'];

/** The children of <cronjob>, and their attributes. */
export const JOB_ELEMENTS = new Map<string, string[]>([
  ...[...TEXTS, ...CRON_ELEMENTS.values(), ...FLAGS].map((name): [string, string[]] => [name, []]),
  ['expression', ['type']],
  ['description', ['language']],
]);

export function readJob(id: string, values: Values, file: string, context: ReadContext): Job {
  const { owner, seed } = context;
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
  const input = {
    id,
    module: candidatesOf(handler, file, owner.folder)[0],
    schedule: pickTime(writtenSchedule(values), `${seed}\n${id}`),
    description: readDescriptions(values),
    catchUp: values.flag('execmultiple') ? 'all' : 'once',
    canBeEdited: values.flag('canbeedited') ?? classpath === undefined,
    canBeDisabled: values.flag('canbedisabled') ?? classpath === undefined,
    enabled: active !== false && disabled !== true,
    timezone: values.text('timezone'),
    timeout: values.number('timeout'),
    retries: values.number('retries'),
    isolate: values.flag('isolate'),
  };
  const job = buildJob(input, owner.folder);
  job.options = values.text('options')?.match(/[^\s,]+/g) ?? [];
  job.package = owner.name;
  job.handler = handler;
  job.source = { file, line: values.parent.line };
  context.checkSchedule(job);
  return job;
}

function readDescriptions(values: Values): Descriptions {
  const entries = values
    .all('description')
    .map((element) => [
      element.attributes.get('language')?.toLowerCase() ?? '',
      textOf(element).trim(),
    ]);
  return Object.fromEntries(entries.filter(([, text]) => text !== ''));
}

/** The element that holds what the checks call `field`. */
export function elementOf(field: string, values: Values): string {
  if (field === 'module') return values.all('classpath')[0] ? 'classpath' : 'classname';
  const element = CRON_ELEMENTS.get(field);
  if (element === undefined && field !== 'schedule') return field;
  return values.all('expression')[0] ? 'expression' : (element ?? field);
}
