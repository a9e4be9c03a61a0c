// The controls that the table of fields gives to the forms, and what their text means.

import { exactDuration } from '../../format.js';
import { FIELDS, type Field, parseDuration, parseJsonText } from '../../tools.js';
import type { FormValues, PageContext } from '../context.js';
import type { Html } from '../ui/html.js';
import type { ControlOptions, Form } from './form.js';
import { FormError } from './refusal.js';
import { trimmed, withoutUndefined } from './values.js';

interface FormField extends Field {
  form: NonNullable<Field['form']>;
  /** The name of its control. */
  name: string;
}

const YES_OR_NO = { true: 'Yes', false: 'No' };

const onPage = (fields: Field[]): FormField[] =>
  fields.flatMap((field) => {
    const { key, type, form, choices = type === 'boolean' ? YES_OR_NO : undefined } = field;
    return form ? { ...field, form, choices, name: form.name ?? key } : [];
  });

export const ACTION_FIELDS = onPage(FIELDS.action);
export const SETTINGS_FIELDS = onPage([...FIELDS.settings, ...FIELDS.policy]);
/** All settings but the description, which has a text for each language. */
export const PLAIN_SETTINGS = SETTINGS_FIELDS.filter(({ key }) => key !== 'description');
export const JOB_FIELDS = [...onPage(FIELDS.job), ...SETTINGS_FIELDS];
export const TASK_FIELDS = onPage([...FIELDS.task, ...FIELDS.policy]);

/** The kinds of action that an action's field belongs to. */
export const kindsOf = ({ key, goesWith }: Field) => goesWith ?? [key];

export function control(form: Form, field: FormField, more?: ControlOptions): Html {
  const { name, type, choices } = field;
  const { label, hint, example, wide } = field.form;
  const options = { hint, example, wide, numeric: type === 'count', ...more };
  if (choices) return form.select(name, label, choices, options);
  if (type === 'json' || type === 'longText') return form.area(name, label, options);
  return form.text(name, label, options);
}

/** The controls of one section. With none named, those of "How it runs". */
export function controls(form: Form, fields: FormField[], section?: string, more?: ControlOptions) {
  const inSection = fields.filter((field) => field.form.section === section);
  return inSection.map((field) => control(form, field, more));
}

/** A page replaces these characters, which would change a value that is saved again. */
export const UNSHOWABLE = /[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;
const asEscape = (mark: string) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`;

function textOf({ type }: Field, value: unknown): string {
  if (value == null || type === 'date') return '';
  if (type === 'json') return JSON.stringify(value).replace(UNSHOWABLE, asEscape);
  return type === 'duration' ? exactDuration(value as number) : String(value);
}

/** A value as a job's page shows it. */
export function inWords(field: FormField, value: unknown): string {
  const text = textOf(field, value);
  return field.choices?.[text] ?? (text || (field.form.example ?? 'None'));
}

const editable = (fields: FormField[]) => fields.filter(({ form }) => form.section !== 'readOnly');

/** The text of each control, as `read` gives its field's value. */
export function valuesOfFields(fields: FormField[], read: (field: Field) => unknown): FormValues {
  const entries = editable(fields).map((field) => [field.name, textOf(field, read(field))]);
  return Object.fromEntries(entries);
}

/** What a new form starts with. A default that depends on the action is left to the cron. */
export const defaultsOf = (fields: FormField[]) =>
  valuesOfFields(fields, (field) => (field.urlDefault === undefined ? field.default : null));

/** The controls that are not empty, as the cron's methods take them, which then check them. */
export function readFields(context: PageContext, fields: FormField[], values: FormValues) {
  const entries = editable(fields).map((field) => [field.key, readField(context, field, values)]);
  return withoutUndefined<Record<string, unknown>>(Object.fromEntries(entries));
}

export function readField({ status }: PageContext, field: FormField, values: FormValues): unknown {
  const { key, type, name } = field;
  const text = trimmed(values, name);
  if (text === undefined) return undefined;
  if (type === 'longText') return values[name];
  if (type === 'boolean') return text === 'true';
  // The form asks how long to wait, which is easier to type than a date.
  if (type === 'date') return new Date(status.now.getTime() + parseDuration(text, key));
  if (type === 'json') return readJson(text, name);
  if (type !== 'count') return text;
  if (/^\d{1,15}$/.test(text)) return Number(text);
  throw new FormError(name, `It must be a whole number, not "${text}".`);
}

export function readJson(text: string, control: string): unknown {
  try {
    return parseJsonText(text, 'This text');
  } catch (error) {
    throw new FormError(control, (error as Error).message);
  }
}
