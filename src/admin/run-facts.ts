// What the pages need to know of one entry in the history.

import { MINUTE, RUN_STATUSES } from '../format.js';
import type { Run } from '../index.js';
import { FAILURES } from '../tools.js';

export const hasFailed = ({ status }: Run) => FAILURES.includes(status);

export const wasDropped = ({ status }: Run) => status === 'cancelled' || status === 'skipped';

/** Only a first attempt can be late, since a retry waits on purpose. */
export const isLate = (run: Run) => run.attempt === 1 && run.lateness > 5 * MINUTE;

/** False for the record of a slot that was skipped, or of a cancellation between attempts. */
export const isAttempt = ({ attempt }: Run) => attempt > 0;

/** The run's error. Null if it would only repeat the status. */
export const errorOf = ({ error, status }: Run) => (error === RUN_STATUSES[status] ? null : error);

/** Tells attempts apart. It has the start, since a slot that is run again repeats its numbers. */
export const keyOf = ({ jobId, id, attempt, startedAt }: Run) =>
  [jobId, id, attempt, startedAt.getTime()].join(' ');
