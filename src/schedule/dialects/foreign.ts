// What other products take for a schedule, and we would misread or not read at all.
import { compileSchedule } from '../compile.js';
import { splitZone } from '../cron-text.js';
import { ScheduleError, show } from '../error.js';
import { parseScheduleSpec } from '../spec.js';
import type { ScheduleSpec } from '../types.js';
import { aws, lastIsYear } from './aws-quartz.js';
import { crontabLine, crontabSetting, reboot } from './crontab.js';
import { otherForm, randomValue, systemd } from './others.js';
import type { Foreign } from './recogniser.js';

const FIVE_FIELDS = 'Write five fields: minute, hour, day of month, month and day of week.';
const PLAIN = /^[\d*,/-]+( [\d*,/-]+){4}$/;
const RECOGNISERS = [
  reboot,
  aws,
  lastIsYear,
  crontabSetting,
  crontabLine,
  randomValue,
  systemd,
  otherForm,
];

/** The error for a normalized schedule that is written in another product's form, with our equivalent. */
export function foreignError(spec: ScheduleSpec): ScheduleError | undefined {
  if (typeof spec !== 'string' || PLAIN.test(spec)) return undefined;
  const { zone, fields } = splitZone(spec);
  const words = fields.split(' ');
  for (const recognise of RECOGNISERS) {
    const foreign = recognise(fields, words, zone);
    if (!foreign) continue;
    const { what, advice, otherwise = FIVE_FIELDS, shown = spec, field } = foreign;
    const ours = equivalentOf(foreign);
    const write = ours ? `Write ${JSON.stringify(ours)}.` : otherwise;
    const rest = advice ? `${write} ${advice}` : write;
    return new ScheduleError(`Invalid schedule ${show(shown)}: it is ${what}. ${rest}`, field);
  }
  return undefined;
}

function equivalentOf({ ours }: Foreign): ScheduleSpec | undefined {
  try {
    const spec = parseScheduleSpec(ours?.());
    compileSchedule(spec, 'UTC', 0);
    return spec;
  } catch {
    return undefined;
  }
}

/**
 * Reads a schedule that a user gives, and refuses other products' forms. A stored schedule is read
 * by `parseScheduleSpec` alone, since it must stay readable even if it is in such a form.
 */
export function acceptSchedule(value: unknown): ScheduleSpec {
  const spec = parseScheduleSpec(value);
  const error = foreignError(spec);
  if (error) throw error;
  return spec;
}
