import type { Action } from '../model/action.js';
import { whyUncallable } from '../model/handler.js';
import type { Job, JobChanges } from '../model/job.js';
import { checkIsolated, parseAction } from './action.js';
import { fault, nameWithId, type RawInput, withKnownKeys, withSubject } from './checks.js';
import { FIELDS } from './field-table.js';
import { parseValues } from './field-value.js';
import { checkPaths } from './paths.js';

const SETTINGS = [...FIELDS.settings, ...FIELDS.policy];
/** A job must equal what comes back from its JSON, which has no undefined. */
const WITHOUT_ARGS = SETTINGS.filter(({ key }) => key !== 'args');
const EDIT_KEYS = [...SETTINGS, ...FIELDS.action].map(({ key }) => key);
const JOB_KEYS = [...FIELDS.job.map(({ key }) => key), 'run', ...EDIT_KEYS];

/** Checks the shape of a job given in code. The caller compiles its schedule. */
export function parseJob(input: unknown, root: string): Job {
  try {
    const job = buildJob(input, root);
    checkPaths(job.action);
    const reason = job.action.type === 'function' && whyUncallable(job.action.run);
    if (reason) throw fault('run', reason);
    return job;
  } catch (error) {
    throw withSubject(nameWithId('Job', (input as RawInput | null)?.id), error);
  }
}

/** What code and every file reader make their jobs with. Relative paths start at `folder`. */
export function buildJob(input: unknown, folder: string): Job {
  const given = withKnownKeys(input, JOB_KEYS);
  const job = parseValues(FIELDS.job, given);
  if ((job.formerly as unknown[]).includes(job.id)) {
    throw fault('formerly', "holds the job's own id. List only its earlier ids.");
  }
  const action = parseAction(given, folder);
  const settings = parseValues(
    given.args === undefined ? WITHOUT_ARGS : SETTINGS,
    given,
    action.type,
  );
  if (settings.isolate) checkIsolated(action);
  const origin = { options: [], package: null, handler: null, source: null };
  return Object.assign(job, { settings, action }, origin) as unknown as Job;
}

/** Checks an `edit` of a job whose action is `current`. The result holds only what was given. */
export function parseEdit(input: unknown, root: string, current: Action): JobChanges {
  try {
    const given = withKnownKeys(input, EDIT_KEYS);
    const isGiven = ({ key }: { key: string }) => given[key] !== undefined;
    const action = FIELDS.action.some(isGiven) ? parseAction(given, root, current) : undefined;
    if (action) checkPaths(action);
    const settings = parseValues(SETTINGS.filter(isGiven), given);
    if (settings.isolate) checkIsolated(action ?? current);
    return action ? { settings, action } : { settings };
  } catch (error) {
    throw withSubject('Edit', error);
  }
}
