import { createHash } from 'node:crypto';

// A ping is the request that `keepAwake` makes to the site's own beacon.

/** Holds a random challenge in the request, and the proof in the response. */
export const PING_HEADER = 'x-visitcron-ping';
/** Ends the challenge of a ping that is meant for its sender, if other processes get it first. */
export const HOLD = '.hold';
/** So long another process holds that ping, which makes the host give the next to someone else. */
export const HOLD_MS = 750;

/** No cache can have it, and it tells which member answered only to one who knows the members. */
export function proofOf(challenge: string, member: string): string {
  return createHash('sha256').update(`${challenge} ${member}`).digest('base64url');
}
