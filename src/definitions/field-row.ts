/** Decides how a value is checked, and how it is written in XML, in a flag and in a form. */
export type FieldType =
  | 'text'
  /** Text whose outer space and line breaks count. */
  | 'longText'
  | 'textByLanguage'
  /** At most 200 characters, with no control characters. */
  | 'name'
  /** One name or an array of them, stored as an array. */
  | 'names'
  | 'path'
  | 'boolean'
  | 'count'
  | 'duration'
  | 'date'
  | 'choice'
  | 'priority'
  | 'schedule'
  | 'json';

/** A row of the table of fields. An interface whose entry is missing does not offer the field. */
export interface FieldRow {
  type: FieldType;
  /** As `enqueue` or `schedule` would take it. If it is null, then null may be given too. */
  default?: unknown;
  /** Replaces `default` when the action is a URL. */
  urlDefault?: unknown;
  required?: true;
  /** A count or a duration that may not be 0. */
  positive?: true;
  /** Each value, with its label on the admin page. */
  choices?: Record<string, string>;
  /** The property of the checked job or task, if that is not the key. Null if it is not kept. */
  storedAs?: string | null;
  /** The kinds of action that this field adds to. */
  goesWith?: readonly string[];
  /** Its element in cronjobs.xml, which cronjobs.dtd must declare too. */
  wcf?: string;
  /** Its element in a job document. */
  document?: string;
  /** Replaces `default` in a job document. */
  documentDefault?: unknown;
  flag?: [usage: string, help: string];
  form?: {
    label: string;
    /** Where its control stands, under "How it runs" by default. `readOnly` has no control. */
    section?: 'about' | 'action' | 'schedule' | 'readOnly';
    /** The control's name, if that is not the key. */
    name?: string;
    hint?: string;
    /** Shown while the control is empty. */
    example?: string;
    wide?: true;
  };
}

export interface Field extends FieldRow {
  key: string;
  storedAs: string | null;
}
