// A job's settings, each with the definition's value beside it where the two differ.
import { isDeepStrictEqual } from 'node:util';
import type { JobDetails, JobSettingsInfo } from '../../index.js';
import type { PageContext } from '../context.js';
import { inWords, PLAIN_SETTINGS } from '../forms/field-controls.js';
import { type Fact, facts } from '../ui/elements.js';
import { type Content, type Html, html } from '../ui/html.js';
import { descriptionOf } from './job.js';
import { argumentsAsText, isRevealed, revealLink } from './reveal.js';

type Settings = JobSettingsInfo & { enabled: boolean; args?: unknown };
/** `value` is what is compared, since two values may be shown alike. */
type Setting = { shown: Html; value: unknown };

function settingsOf(context: PageContext, settings: Settings): Map<string, Setting> {
  const { enabled, schedule, scheduleText, descriptions, timezone, args } = settings;
  const zone = timezone !== context.status.timezone && ` (${timezone})`;
  const written = typeof schedule === 'string' && html` <code>${schedule}</code>`;
  const described = descriptionOf(context, settings, 2000) || 'None';
  const all = new Map<string, Setting>([
    ['Description', { shown: html`${described}`, value: descriptions }],
    ['Enabled', { shown: html`${enabled ? 'Yes' : 'No'}`, value: enabled }],
    ['Schedule', { shown: html`${scheduleText}${zone}${written}`, value: schedule }],
  ]);
  for (const field of PLAIN_SETTINGS) {
    const value = settings[field.key as keyof Settings];
    const shown = field.key === 'args' ? argumentsOf(context, args) : inWords(field, value);
    all.set(field.form.label, { shown: html`${shown}`, value });
  }
  return all;
}

function argumentsOf(context: PageContext, args: unknown): Content {
  if (args === undefined) return 'None';
  return isRevealed(context) ? html`<pre>${argumentsAsText(args)}</pre>` : 'Hidden';
}

export function settingsList(context: PageContext, job: JobDetails): Html {
  const defined = new Map(job.declared && settingsOf(context, job.declared));
  // A job that the site's options switch off is disabled, but nobody has overridden it.
  if (job.switchedOff && !job.enabled) defined.delete('Enabled');
  const label = job.madeAtRunTime ? 'At first' : 'Defined as';
  const rows = [...settingsOf(context, job)].map(([term, now]): Fact => {
    const was = defined.get(term) ?? now;
    if (isDeepStrictEqual(was.value, now.value)) return [term, now.shown];
    const other =
      was.shown.text === now.shown.text ? 'something else, which is not shown' : was.shown;
    return [term, html`${now.shown}<div class="override">${label}: ${other}</div>`];
  });
  const hasArguments = job.args !== undefined || job.declared?.args !== undefined;
  return html`${facts(rows)}${hasArguments && revealLink(context, 'arguments')}`;
}
