import { createHash, timingSafeEqual } from 'node:crypto';

const digest = (text: string) => createHash('sha256').update(text).digest();

/** Takes as long whether or not the two differ, so its timing gives no secret away. */
export const isSame = (a: string, b: string) => timingSafeEqual(digest(a), digest(b));

/** The same for equal JSON values. */
export const fingerprint = (value: unknown) => digest(JSON.stringify(value)).toString('hex');
