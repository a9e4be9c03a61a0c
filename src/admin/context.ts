import type { Cron, JobDetails, Status } from '../index.js';
import type { HealthCache } from './health-cache.js';
import { HttpError } from './http-error.js';
import { type Content, link, type Query } from './ui/html.js';

/** The text of a form's controls, by name. */
export type FormValues = Record<string, string | undefined>;

/** What pages and operations know of one request. */
export interface PageContext {
  cron: Cron;
  allowCode: boolean;
  health: HealthCache;
  query: URLSearchParams;
  status: Status;
  /** The languages that the browser asks for, best first, in lower case. */
  languages: string[];
  /** Each form on the page carries it, to prove that it came from here. */
  token: string;
  /** What was typed in a form that is shown again, for a preview or after an error. */
  draft: FormValues | null;
  /** Why the form that was sent was not carried out. */
  refusal: HttpError | null;
  /** What the form that led to this page has done. Empty if none did. */
  notice: string;
}

export interface Page {
  title: string;
  section: 'overview' | 'jobs' | 'history' | 'queue';
  /** The buttons beside the heading. */
  buttons?: Content;
  body: Content;
  /** It shows something that is running or about to start, and so keeps itself current. */
  isLive?: boolean;
  /** The body shows the refusal at its field, so the layout need not show it. */
  showsRefusal?: boolean;
}

/** A link to this page, with some of its query changed. */
export function here({ query }: PageContext, changes: Query = {}): string {
  const { page, ...rest } = Object.fromEntries(query);
  return link(page ?? 'overview', { ...rest, done: null, ...changes });
}

export const noSuchJob = (id: string) =>
  new HttpError(404, `There is no job "${id}". It may have finished or been removed.`);

export async function findJob({ cron }: PageContext, id: string): Promise<JobDetails> {
  const job = await cron.job(id);
  if (job) return job;
  throw noSuchJob(id);
}

/** Reads a filter from the query. An unknown value is refused, since ignoring it would mislead. */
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
