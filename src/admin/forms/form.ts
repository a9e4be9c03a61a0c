import type { FormValues } from '../context.js';
import { type Content, type Html, html, verbatim } from '../ui/html.js';
import { FormError } from './refusal.js';

export interface ControlOptions {
  hint?: string;
  example?: string;
  type?: 'password';
  numeric?: boolean;
  wide?: boolean;
  /** It is shown only while one of these choices is made, which the style sheet sees to. */
  when?: string;
}

/** A list keeps its order and may hold any name, which an object does not promise. */
type Choices = Record<string, string> | [value: string, label: string][];

/** Choices whose labels are their values. */
export const asChoices = (names: Iterable<string>) =>
  Array.from(names, (name): [string, string] => [name, name]);

const pairs = (choices: Choices) => (Array.isArray(choices) ? choices : Object.entries(choices));

const shownWhen = (when?: string) => when && html` data-when="${when}"`;

const hintOf = (name: string, hint?: string) => hint && html`<small id="h-${name}">${hint}</small>`;

/** The controls of a form, filled with its values, and with its refusal at the control at fault. */
export class Form {
  /** Set once the control at fault has been drawn. */
  showsRefusal = false;
  readonly refusal: FormError | null;

  constructor(
    readonly values: FormValues,
    refusal?: Error | null,
  ) {
    this.refusal = refusal instanceof FormError ? refusal : null;
  }

  group(title: string, content: Content): Html {
    return html`<fieldset class="card">
      <legend>${title}</legend>
      <div class="fields">${content}</div>
    </fieldset>`;
  }

  /** Controls that are folded away until one of `names` is filled in or at fault. */
  folded(title: string, when: string, names: string[], content: Content): Html {
    const isOpen = names.some((name) => this.values[name] || this.isAtFault(name));
    return html`<details class="wide" data-when="${when}"${isOpen && html` open`}>
      <summary>${title}</summary>
      <div class="fields">${content}</div>
    </details>`;
  }

  /** It has no autocomplete="off", with which a browser would not bring back what was typed after Back. */
  text(name: string, label: string, options: ControlOptions = {}): Html {
    const { type = 'text', numeric } = options;
    const attributes = [
      this.attributes(name, options),
      html` type="${type}" value="${this.values[name]}" autocapitalize="off"`,
      type === 'password' && html` autocomplete="new-password"`,
      numeric && html` inputmode="numeric"`,
    ];
    return this.field(name, label, options, html`<input ${attributes}>`);
  }

  area(name: string, label: string, options: ControlOptions = {}): Html {
    const area = html`<textarea ${this.attributes(name, options)} rows="3" spellcheck="false">
      ${verbatim(this.values[name])}
    </textarea>`;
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
    const chips = pairs(choices).map(([value, text]) => {
      const checked = value === this.values[name] && html` checked`;
      return html`<label><input type="radio" name="${name}" value="${value}"${checked}>${text}</label>`;
    });
    return html`<div class="wide">
      ${this.error(name, label)}
      <div class="chips" role="radiogroup" aria-label="${label}"${this.described(name)}>${chips}</div>
    </div>`;
  }

  /** Each box has a name of its own, since body parsers disagree about repeated names. */
  boxes(group: string, label: string, boxes: Choices, { when, hint }: ControlOptions = {}): Html {
    const described = this.described(group, hint);
    const chips = pairs(boxes).map(([name, text]) => {
      const checked = !!this.values[name] && html` checked`;
      return html`<label><input type="checkbox" name="${name}"${checked}${described}>${text}</label>`;
    });
    return html`<fieldset class="field wide"${shownWhen(when)}>
      <legend>${label}</legend>
      ${this.error(group, label)}
      <div class="chips">${chips}</div>
      ${hintOf(group, hint)}
    </fieldset>`;
  }

  isAtFault(name: string): boolean {
    return this.refusal?.control === name;
  }

  private attributes(name: string, { hint, example }: ControlOptions): Html {
    const placeholder = example && html` placeholder="${example}"`;
    return html`id="f-${name}" name="${name}"${this.described(name, hint)}${placeholder}`;
  }

  private described(name: string, hint?: string): Html {
    const isAtFault = this.isAtFault(name);
    const ids = [isAtFault && 'refusal', hint && `h-${name}`].filter(Boolean).join(' ');
    return html`${isAtFault && html` aria-invalid="true"`}${ids && html` aria-describedby="${ids}"`}`;
  }

  /** The error takes the focus, which brings it into view with no script. Tab then leads to its control. */
  private error(name: string, label: string): Content {
    if (!this.isAtFault(name)) return null;
    this.showsRefusal = true;
    return html`<p id="refusal" class="error" role="alert" tabindex="-1" autofocus>
      <span class="unseen">${label}: </span>${this.refusal?.message}
    </p>`;
  }

  private field(name: string, label: string, options: ControlOptions, control: Html): Html {
    const { hint, when, wide } = options;
    return html`<div class="field${(wide || this.isAtFault(name)) && ' wide'}"${shownWhen(when)}>
      <label for="f-${name}">${label}</label>
      ${this.error(name, label)}
      ${control}
      ${hintOf(name, hint)}
    </div>`;
  }
}
