/** Milliseconds, or text such as `'1h30m'`. */
export type Duration = number | string;

/** A Date, or ISO text. Text with no offset is wall time in the job's zone. */
export type Moment = string | Date;

export interface Bounds {
  /** Defaults to the moment the job was first seen. */
  start?: Moment;
  /** Inclusive. */
  end?: Moment;
  /** Slots from `start`, whether they ran or not. */
  count?: number;
}

export interface OnceSpec {
  at: Moment;
}

export interface IntervalSpec extends Bounds {
  every: Duration;
  /** Such as `'01:00-03:00'`. */
  windows?: readonly string[];
  weekdays?: readonly string[];
}

export interface CalendarSpec extends Bounds {
  repeat: 'daily' | 'weekly' | 'monthly' | 'yearly';
  /** `HH:MM` or `HH:MM:SS`. */
  time?: string;
  interval?: number;
  weekdays?: readonly string[];
  day?: number;
  nth?: number;
  month?: number;
}

export interface RruleSpec extends Bounds {
  rrule: string;
}

/** A schedule as a user writes it. A string is a cron expression. */
export type ScheduleSpec = string | OnceSpec | IntervalSpec | CalendarSpec | RruleSpec;

/** A compiled schedule. Instants are epoch milliseconds, and both methods are pure. */
export interface Schedule {
  /** The first slot strictly after `after`, or undefined when there is none. */
  next(after: number): number | undefined;
  /** The latest slot at or before `upTo`, found without walking the slots before it. */
  last(upTo: number): number | undefined;
}
