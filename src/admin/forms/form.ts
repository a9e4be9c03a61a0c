import type { FormValues } from '../context.js';
import { type Content, type Html, html } from '../html.js';

export interface ControlOptions {
  hint?: string;
  example?: string;
  type?: 'date' | 'time' | 'password';
  numeric?: boolean;
  wide?: boolean;
  /** It is shown only while one of these choices is made, which the style sheet sees to. */
  when?: string;
  /** What was typed is never sent back. */
  secret?: boolean;
}

/** A list keeps its order and may hold any name, which an object does not promise. */
type Choices = Record<string, string> | [value: string, label: string][];

/** Choices whose labels are their values. */
export const asChoices = (names: Iterable<string>) =>
  Array.from(names, (name): [string, string] => [name, name]);

const pairs = (choices: Choices) => (Array.isArray(choices) ? choices : Object.entries(choices));

/** The controls of a form, filled with its values. */
export class Form {
  constructor(readonly values: FormValues) {}

  group(title: string, content: Content): Html {
    return html`<fieldset class="card"><legend>${title}</legend><div class="fields">${content}</div></fieldset>`;
  }

  text(name: string, label: string, options: ControlOptions = {}): Html {
    const { type = 'text', numeric } = options;
    const value = options.secret ? '' : this.values[name];
    const hasSeconds = type === 'time' && (value?.length ?? 0) > 5;
    const input = html`<input ${this.attributes(name, options)} type="${type}" value="${value}" autocomplete="${type === 'password' ? 'new-password' : 'off'}" autocapitalize="off"${numeric && html` inputmode="numeric"`}${hasSeconds && html` step="any"`}>`;
    return this.field(name, label, options, input);
  }

  area(name: string, label: string, options: ControlOptions = {}): Html {
    const area = html`<textarea ${this.attributes(name, options)} rows="3" spellcheck="false">\n${!options.secret && this.values[name]}</textarea>`;
    return this.field(name, label, { ...options, wide: true }, area);
  }

  select(name: string, label: string, choices: Choices, options: ControlOptions = {}): Html {
    const items = pairs(choices).map(
      ([value, text]) =>
        html`<option value="${value}"${value === this.values[name] && html` selected`}>${text}</option>`,
    );
    const select = html`<select ${this.attributes(name, options)}>${items}</select>`;
    return this.field(name, label, options, select);
  }

  /** Radio buttons, on which the `when` of other fields depends. */
  choice(name: string, label: string, choices: Choices): Html {
    const chips = pairs(choices).map(
      ([value, text]) =>
        html`<label><input type="radio" name="${name}" value="${value}"${value === this.values[name] && html` checked`}>${text}</label>`,
    );
    return html`<div class="chips wide" role="radiogroup" aria-label="${label}">${chips}</div>`;
  }

  /** Each box has a name of its own, since body parsers disagree about repeated names. */
  boxes(label: string, boxes: Choices, when: string): Html {
    const chips = pairs(boxes).map(
      ([name, text]) =>
        html`<label><input type="checkbox" name="${name}"${!!this.values[name] && html` checked`}>${text}</label>`,
    );
    return html`<fieldset class="field wide" data-when="${when}"><legend>${label}</legend><div class="chips">${chips}</div></fieldset>`;
  }

  private attributes(name: string, options: ControlOptions): Html {
    const hasHint = options.hint || (options.secret && this.values[name]);
    return html`id="f-${name}" name="${name}"${hasHint && html` aria-describedby="h-${name}"`}${options.example && html` placeholder="${options.example}"`}`;
  }

  private field(name: string, label: string, options: ControlOptions, control: Html): Html {
    const retype = options.secret && this.values[name];
    const hint = retype ? 'Type this again: a secret is never sent back.' : options.hint;
    return html`<div class="field${options.wide && ' wide'}"${options.when && html` data-when="${options.when}"`}><label for="f-${name}">${label}</label>${control}${hint && html`<small id="h-${name}" class="${retype ? 'error' : ''}">${hint}</small>`}</div>`;
  }
}

/** Undefined if the control is empty. */
export const trimmed = (values: FormValues, name: string) => values[name]?.trim() || undefined;

export function withoutUndefined<T extends object>(all: T): T {
  return Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined)) as T;
}
