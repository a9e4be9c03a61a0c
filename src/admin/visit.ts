import type { Cron, JobInfo, Status } from '../index.js';
import type { Checkup } from './checkup.js';
import type { Clock } from './clock.js';
import type { Html } from './html.js';
import { Refused } from './types.js';

/** The fields of a form. */
export type Values = Record<string, string | undefined>;

/** What pages and actions know of one request. */
export interface Visit {
  cron: Cron;
  allowCode: boolean;
  checkup: Checkup;
  query: URLSearchParams;
  status: Status;
  clock: Clock;
  /** The browser's, best first, in lower case. */
  languages: string[];
  /** For the forms on the page. */
  token: string;
  /** A form that is shown again, for a preview or after an error. */
  draft: Values | null;
}

export interface Page {
  title: string;
  section: 'overview' | 'jobs' | 'history' | 'queue';
  /** Beside the heading. */
  tools?: Html;
  body: Html;
}

export async function findJob({ cron }: Visit, id: string | null | undefined): Promise<JobInfo> {
  const job = await cron.job(id ?? '');
  if (job) return job;
  throw new Refused(404, `There is no job "${id ?? ''}". It may have finished or been removed.`);
}

/** A filter that is not one of `choices` is an error, or the list would look right and not be. */
export function filterOf<Choice extends string>(
  { query }: Visit,
  name: string,
  choices: Record<Choice, unknown>,
): Choice | undefined {
  const value = query.get(name);
  if (!value) return undefined;
  if (Object.hasOwn(choices, value)) return value as Choice;
  throw new Refused(400, `The ${name} must be one of ${Object.keys(choices).join(', ')}.`);
}
