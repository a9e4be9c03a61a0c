import { formatDuration, parseDuration } from '../duration.js';
import type { ScheduleSpec } from '../types.js';

export interface Foreign {
  /** Follows "it is". */
  what: string;
  /** May throw, or give what is no schedule: it is printed only if it compiles. */
  ours?: () => ScheduleSpec | undefined;
  advice?: string;
  /** Stands in for an equivalent that we do not have. */
  otherwise?: string;
  /** The part of the text that is sure to hold no secret, if that is not all of it. */
  shown?: string;
  field?: string;
}

/** Is given the expression less its zone, and that split at its spaces. */
export type Recogniser = (
  text: string,
  words: string[],
  zone: string | undefined,
) => Foreign | undefined;

/** What a time field of any dialect is made of. */
export const FIELD_LIKE =
  /^(?:[\d*?,/#LW~()-]|h|sun|mon|tue|wed|thu|fri|sat|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)+$/;

export const every = (duration: string) => () => ({
  every: formatDuration(parseDuration(duration.toLowerCase(), 'every')),
});
