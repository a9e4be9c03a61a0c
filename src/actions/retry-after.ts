import type { IncomingMessage } from 'node:http';
import type { RetryAdvice } from '../model/thrown.js';

const SHORTEST_MS = 1000;
const LONGEST_MS = 24 * 3600_000;
/** A server that never stops asking for more time has to end in a failure that someone sees. */
const MAX_ATTEMPTS_WITHOUT_RETRY = 10;

/** What a 429 or a 503 asks for in `Retry-After`: seconds, or a date. */
export function retryAfter(response: IncomingMessage, attempt: number): RetryAdvice | undefined {
  const { statusCode, headers } = response;
  const asked = headers['retry-after']?.trim();
  if (!asked || (statusCode !== 429 && statusCode !== 503)) return undefined;
  // A date is on the server's clock, which may differ from ours.
  const serverTime = Date.parse(headers.date ?? '') || Date.now();
  const isDate = /[a-z]{3}/i.test(asked);
  const ms = isDate
    ? Date.parse(asked.replace(/( GMT)?$/, ' GMT')) - serverTime
    : Number(asked) * 1000;
  if (Number.isNaN(ms)) return undefined;
  const wait = Math.round(Math.min(Math.max(ms, SHORTEST_MS), LONGEST_MS));
  return { wait, usesRetry: attempt > MAX_ATTEMPTS_WITHOUT_RETRY };
}
