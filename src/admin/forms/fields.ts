import { type Content, type Html, html } from '../html.js';
import { Refused } from '../types.js';
import type { Values } from '../visit.js';

interface Look {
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

const pairs = (choices: Choices) => (Array.isArray(choices) ? choices : Object.entries(choices));

/** The controls of a form, filled with its values. */
export class Fields {
  constructor(readonly values: Values) {}

  group(title: string, content: Content): Html {
    return html`<fieldset class="card"><legend>${title}</legend><div class="fields">${content}</div></fieldset>`;
  }

  text(name: string, label: string, look: Look = {}): Html {
    const { type = 'text', numeric } = look;
    const value = look.secret ? '' : this.values[name];
    const hasSeconds = type === 'time' && (value?.length ?? 0) > 5;
    return this.field(
      name,
      label,
      look,
      (common) =>
        html`<input ${common} type="${type}" value="${value}" autocomplete="${type === 'password' ? 'new-password' : 'off'}" autocapitalize="off"${numeric && html` inputmode="numeric"`}${hasSeconds && html` step="any"`}>`,
    );
  }

  area(name: string, label: string, look: Look = {}): Html {
    return this.field(
      name,
      label,
      { ...look, wide: true },
      (common) =>
        html`<textarea ${common} rows="3" spellcheck="false">\n${!look.secret && this.values[name]}</textarea>`,
    );
  }

  select(name: string, label: string, choices: Choices, look: Look = {}): Html {
    const options = pairs(choices).map(
      ([value, text]) =>
        html`<option value="${value}"${value === this.values[name] && html` selected`}>${text}</option>`,
    );
    return this.field(name, label, look, (common) => html`<select ${common}>${options}</select>`);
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

  private field(name: string, label: string, look: Look, control: (common: Html) => Html): Html {
    const retype = look.secret && this.values[name];
    const hint = retype ? 'Type this again: a secret is never sent back.' : look.hint;
    const common = html`id="f-${name}" name="${name}"${hint && html` aria-describedby="h-${name}"`}${look.example && html` placeholder="${look.example}"`}`;
    return html`<div class="field${look.wide && ' wide'}"${look.when && html` data-when="${look.when}"`}><label for="f-${name}">${label}</label>${control(common)}${hint && html`<small id="h-${name}" class="${retype ? 'error' : ''}">${hint}</small>`}</div>`;
  }
}

/** Undefined if the field is empty. */
export const filled = (values: Values, name: string) => values[name]?.trim() || undefined;

export function wholeNumber(values: Values, name: string, label: string): number | undefined {
  const text = filled(values, name);
  if (text === undefined) return undefined;
  if (/^\d{1,15}$/.test(text)) return Number(text);
  throw new Refused(400, `“${label}” must be a whole number, not "${text}".`);
}

export function withoutGaps<T extends object>(all: T): T {
  return Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined)) as T;
}
