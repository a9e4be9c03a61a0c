import { createHash } from 'node:crypto';
import { normalizeCron, splitZone } from '../schedule/cron-text.js';
import { foreignError } from '../schedule/dialects/foreign.js';
import { show } from '../schedule/error.js';
import { FieldError } from './checks.js';
import type { ChildValues } from './elements.js';

/** The elements that hold the five cron fields, by the field's name. */
export const CRON_ELEMENTS = new Map([
  ['minute', 'startminute'],
  ['hour', 'starthour'],
  ['day of month', 'startdom'],
  ['month', 'startmonth'],
  ['day of week', 'startdow'],
]);

const digest = (text: string): Buffer => createHash('sha256').update(text).digest();

/** Drops the spaces that people put inside a field, as in `1, 15`. A slash before a word starts a path. */
function withoutInnerSpaces(text: string): string {
  return text.replace(/\s+/g, ' ').replace(/ ?([,-]|\/(?! ?[a-z])) ?/gi, '$1');
}

/** The cron expression as written. A random one is `random @daily` until `pickTime` fixes it. */
export function writtenSchedule(values: ChildValues): string {
  const fields = [...CRON_ELEMENTS.values()];
  const expression = values.text('expression');
  if (expression === undefined) return fields.map((name) => cronField(values, name)).join(' ');

  const other = fields.find((name) => values.text(name) !== undefined);
  if (other) throw new FieldError(other, `give either <expression> or <${other}>, not both.`);
  const type = values.one('expression')?.attributes.get('type')?.toLowerCase();
  if (type === 'random') return `random ${expression.toLowerCase()}`;
  if (type)
    throw new FieldError(
      'expression',
      `the type of <expression> can only be "random", not ${show(type)}.`,
    );
  const written = withoutInnerSpaces(expression);
  const normalized = normalizeCron(written);
  const foreign = foreignError(normalized);
  if (foreign) throw new FieldError('expression', foreign.message);
  const { fields: times } = splitZone(normalized);
  if (times.startsWith('@') || times.split(' ').length === 5) return written;
  throw new FieldError(
    'expression',
    `<expression> must have five fields or be a nickname such as @daily, not ${show(written)}.`,
  );
}

function cronField(values: ChildValues, name: string): string {
  const text = values.text(name);
  if (text === undefined) {
    throw new FieldError(
      name,
      `<${name}> is missing or empty. Give all five start fields (* means any), or an <expression>.`,
    );
  }
  const field = withoutInnerSpaces(text);
  // A space would shift the later fields, and the expression might still be a valid one.
  if (field.includes(' '))
    throw new FieldError(
      name,
      `<${name}> has a space in ${show(field)}. Separate values with commas.`,
    );
  return field;
}

/** The same `key` always gets the same time. */
export function pickTime(schedule: string, key: string): string {
  if (!schedule.startsWith('random ')) return schedule;
  const bytes = digest(key);
  const pick = (index: number, count: number) => bytes.readUInt32BE(index * 4) % count;
  const [minute, hour] = [pick(0, 60), pick(1, 24)];
  const nickname = schedule.slice('random '.length);
  if (nickname === '@hourly') return `${minute} * * * *`;
  if (nickname === '@daily') return `${minute} ${hour} * * *`;
  if (nickname === '@weekly') return `${minute} ${hour} * * ${pick(2, 7)}`;
  if (nickname === '@monthly') return `${minute} ${hour} ${pick(2, 28) + 1} * *`;
  throw new FieldError(
    'expression',
    `a random <expression> must be @hourly, @daily, @weekly or @monthly, not ${show(nickname)}.`,
  );
}

/** The id of an unnamed job that shares its class. */
export function idBySchedule(id: string, values: ChildValues): string {
  const schedule = writtenSchedule(values)
    .toLowerCase()
    .replace(/\b0+(?=\d)/g, '');
  const zone = values.text('timezone')?.toLowerCase() ?? '';
  return `${id}@${digest(`${schedule} ${zone}`).toString('hex', 0, 4)}`;
}
