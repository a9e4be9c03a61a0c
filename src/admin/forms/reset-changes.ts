import type { ActionSummary, JobDetails } from '../../index.js';
import { isCode } from './action.js';
import { inWords, PLAIN_SETTINGS } from './field-controls.js';

export type ResetChange = [setting: string, now: string, after: string];

type Settings = NonNullable<JobDetails['declared']>;
type Terms = Map<string, string>;

const NONE = 'None';

function termsOfSettings(settings: Omit<Settings, 'action'>): Terms {
  const { enabled, schedule, scheduleText, descriptions } = settings;
  return new Map([
    ['Enabled', enabled ? 'Yes' : 'No'],
    ['Schedule', typeof schedule === 'string' ? `${scheduleText} (${schedule})` : scheduleText],
    ...Object.entries(descriptions).map(([language, text]): [string, string] => [
      language ? `Description (${language})` : 'Description',
      text,
    ]),
    ...PLAIN_SETTINGS.map((field): [string, string] => [
      field.form.label,
      inWords(field, settings[field.key as keyof typeof settings]),
    ]),
  ]);
}

function termsOfAction(action: ActionSummary): Terms {
  const address = action.url ?? action.maskedUrl;
  return new Map([
    ['What it does', address ? `${action.method} ${address}` : action.text],
    ['User name and password', action.hasAuth ? 'Saved' : NONE],
    ['Headers', action.headerNames?.join(', ') || NONE],
    ['Body', action.hasBody ? 'Saved' : NONE],
    ['Working directory', action.cwd ?? NONE],
    ['Environment', action.envNames?.join(', ') || NONE],
    ['Capture file', action.capture ?? NONE],
  ]);
}

function differences(now: Terms, after: Terms): ResetChange[] {
  return [...new Set([...now.keys(), ...after.keys()])]
    .map((term): ResetChange => [term, now.get(term) ?? NONE, after.get(term) ?? NONE])
    .filter(([, one, other]) => one !== other);
}

/** All that a reset of the job would change. */
export function resetChanges(job: JobDetails): ResetChange[] {
  const { declared, action, switchedOff } = job;
  if (!declared) return [];
  const after = { ...declared, enabled: declared.enabled && !switchedOff };
  const settings = differences(termsOfSettings(job), termsOfSettings(after));
  if (!action || !declared.action) return settings;
  const actions = differences(termsOfAction(action), termsOfAction(declared.action));
  // What differs may be just what is never shown: a secret, a script or a command's arguments.
  const unseen: ResetChange = ['Parts that are not shown', 'As edited', 'As the job was added'];
  const hasUnseen = actions.length === 0 || ['command', 'script'].includes(declared.action.type);
  return [...settings, ...actions, ...(hasUnseen ? [unseen] : [])];
}

/** Whether a reset would change, or bring back, a command, script, module path or capture file. */
export const resetsCode = ({ declared, action }: JobDetails) =>
  declared?.action !== undefined && (isCode(declared.action) || isCode(action));
