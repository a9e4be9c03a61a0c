import type { Cron, JobDetails, Status } from '../index.js';
import type { HealthCache } from './health-cache.js';
import { type Html, link, type Query } from './html.js';
import { HttpError } from './types.js';

/** The text of a form's controls, by name. */
export type FormValues = Record<string, string | undefined>;

/** What pages and operations know of one request. */
export interface PageContext {
  cron: Cron;
  allowCode: boolean;
  health: HealthCache;
  query: URLSearchParams;
  status: Status;
  /** The browser's, best first, in lower case. */
  languages: string[];
  /** Each form on the page carries it, to prove that it came from here. */
  token: string;
  /** A form that is shown again, for a preview or after an error. */
  draft: FormValues | null;
  /** Why the form that was sent was not carried out. */
  refusal: HttpError | null;
  /** What the form before this page has done, or nothing. */
  notice: string;
}

export interface Page {
  title: string;
  section: 'overview' | 'jobs' | 'history' | 'queue';
  /** The buttons beside the heading. */
  tools?: Html;
  body: Html;
  /** The body shows the refusal at its field, so the layout need not show it. */
  showsRefusal?: boolean;
}

/** A link to this page, with some of its query changed. */
export function here({ query }: PageContext, changes: Query = {}): string {
  const { page, ...rest } = Object.fromEntries(query);
  return link(page ?? 'overview', { ...rest, done: null, ...changes });
}

export async function findJob(
  { cron }: PageContext,
  id: string | null | undefined,
): Promise<JobDetails> {
  const job = await cron.job(id ?? '');
  if (job) return job;
  throw new HttpError(404, `There is no job "${id ?? ''}". It may have finished or been removed.`);
}

/** A filter that is not one of `choices` is an error, or the list would look right and not be. */
export function filterOf<Choice extends string>(
  { query }: PageContext,
  name: string,
  choices: Record<Choice, unknown>,
): Choice | undefined {
  const value = query.get(name);
  if (!value) return undefined;
  if (Object.hasOwn(choices, value)) return value as Choice;
  throw new HttpError(400, `The ${name} must be one of ${Object.keys(choices).join(', ')}.`);
}
