import type { Action } from '../model/action.js';
import type { Job, JobChanges, JobSettings } from '../model/job.js';
import { parseScheduleSpec } from '../schedule/spec.js';
import { ACTION_KEYS, parseAction } from './action.js';
import { about, FieldError, type Fields, flag, identifier, knownFields, quote } from './fields.js';
import { checkPaths } from './paths.js';
import { parseSettings, SETTINGS_KEYS } from './policy.js';

const EDIT_KEYS = new Set([...SETTINGS_KEYS, ...ACTION_KEYS]);
const JOB_KEYS = new Set([
  ...EDIT_KEYS,
  'id',
  'run',
  'enabled',
  'runOnInstall',
  'canBeEdited',
  'canBeDisabled',
]);

/** Checks the shape of a job given in code. The caller compiles its schedule. */
export function parseJob(input: unknown, root: string): Job {
  try {
    const job = buildJob(input, root);
    checkPaths(job.action);
    return job;
  } catch (error) {
    throw about(nameJob((input as Fields | null)?.id), error);
  }
}

export function nameJob(id: unknown): string {
  return typeof id === 'string' ? `Job ${quote(id)}` : 'Job';
}

/** What code and every file reader make their jobs with. Relative paths start at `folder`. */
export function buildJob(input: unknown, folder: string): Job {
  const fields = knownFields(input, JOB_KEYS);
  for (const key of ['id', 'schedule']) {
    if (fields[key] === undefined) throw new FieldError(key, `${key} is missing.`);
  }
  const id = identifier(fields.id, 'id');
  const action = parseAction(fields, folder);
  return {
    id,
    settings: { schedule: parseScheduleSpec(fields.schedule), ...parseSettings(fields, action) },
    action,
    enabled: flag(fields.enabled, 'enabled', true),
    canBeEdited: flag(fields.canBeEdited, 'canBeEdited', true),
    canBeDisabled: flag(fields.canBeDisabled, 'canBeDisabled', true),
    runOnInstall: flag(fields.runOnInstall, 'runOnInstall', false),
    options: [],
    package: null,
    handler: null,
    source: null,
  };
}

/** Checks an `edit` of a job whose action is `current`. The result holds only what was given. */
export function parseEdit(input: unknown, root: string, current: Action): JobChanges {
  try {
    const fields = knownFields(input, EDIT_KEYS);
    const given = (key: string) => fields[key] !== undefined;
    const action = ACTION_KEYS.some(given) ? parseAction(fields, root, current) : undefined;
    if (action) checkPaths(action);
    const changed = Object.entries(parseSettings(fields, action ?? current)).filter(([key]) =>
      given(key === 'descriptions' ? 'description' : key),
    );
    const settings: Partial<JobSettings> = Object.fromEntries(changed);
    if (given('schedule')) settings.schedule = parseScheduleSpec(fields.schedule);
    return action ? { settings, action } : { settings };
  } catch (error) {
    throw about('Edit', error);
  }
}
