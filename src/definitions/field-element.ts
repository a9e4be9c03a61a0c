// What the readers of cronjobs.xml and of job documents take from the table of fields.

import { wrong } from './checks.js';
import type { Values } from './elements.js';
import type { Field, FieldType } from './field-row.js';
import { FIELDS } from './field-table.js';

export const DOCUMENT_FIELDS = [...FIELDS.action, ...FIELDS.policy, ...FIELDS.task].filter(
  (field): field is Field & { document: string } => field.document !== undefined,
);

/** The value of a one-line element, as `enqueue` or `schedule` would take it. */
export function shortValue(values: Values, name: string, type: FieldType): unknown {
  if (type === 'boolean') return values.flag(name);
  if (type === 'count' || type === 'duration' || type === 'priority') return values.number(name);
  const text = values.text(name);
  return type === 'date' && text !== undefined ? dateOf(text, name) : text;
}

function dateOf(text: string, name: string): Date {
  // With no offset, the instant would depend on the zone of whichever process reads the file.
  const day = /^([+\d]\d{3,6}-\d\d-\d\d)[T ]\d\d:\d\d[\d:.]*(?:Z|[+-]\d\d:\d\d)$/.exec(text)?.[1];
  if (day && new Date(day).toJSON()?.startsWith(day)) return new Date(text);
  throw wrong(name, 'a time with an offset, such as 2027-02-14T18:30:00Z', text);
}
