import { setTimeout } from 'node:timers/promises';
import type { Cron } from '../../index.js';
import { fingerprint } from '../access/digest.js';
import type { FormValues } from '../context.js';
import { HttpError } from '../http-error.js';

/** A process that is killed while it carries a form out holds that form up for this long. */
const TURN_MS = 60_000;
const WAIT_MS = 20_000;
const LOOK_EVERY_MS = 50;
const REPEATED = 'This form was sent more than once, and only the first time counted.';

type KeyPart = 'turn' | 'begun' | 'noticed';

const ignore = () => {};

/**
 * Carries a form out, unless some process has done that for the very same form, as in a double click.
 * A form is known by all that it says, its token included, so a changed or reloaded one is new.
 * `act` gives the words for the next page, which usually are `notice`.
 *
 * The store has up to three keys for a form: `turn` is a lock, `begun` says that it was carried
 * out, and `noticed` says that it ended with `notice`, which a repeat may then give too.
 */
export async function once(
  cron: Cron,
  values: FormValues,
  notice: string,
  act: () => Promise<string>,
): Promise<string> {
  const key = (part: KeyPart) => `form ${part} ${fingerprint(Object.entries(values).sort())}`;
  const release = (part: KeyPart) => cron.releaseKey(key(part)).catch(ignore);
  let isFirst: boolean;
  let hasTurn = false;
  try {
    // The second click waits, since the first may yet be refused.
    await awaitTurn(cron, key('turn'));
    hasTurn = true;
    isFirst = await cron.claimKey(key('begun'));
  } catch (error) {
    if (hasTurn) await release('turn');
    // A full store has no room for a key, and this form may be the one that makes room.
    if (Object(error).code === 'full') return act();
    throw error;
  }
  try {
    if (!isFirst) {
      // A key can be read only by trying to claim it.
      if (!(await cron.claimKey(key('noticed')))) return `${notice} ${REPEATED}`.trim();
      // The first request ended with other words, or its process was killed.
      await release('noticed');
      return `${REPEATED} This page shows how things stand.`;
    }
    const words = await act().catch(async (error) => {
      await release('begun');
      throw error;
    });
    if (words === notice) await cron.claimKey(key('noticed')).catch(ignore);
    return words;
  } finally {
    await release('turn');
  }
}

async function awaitTurn(cron: Cron, key: string): Promise<void> {
  const end = performance.now() + WAIT_MS;
  while (!(await cron.claimKey(key, { keepFor: TURN_MS }))) {
    if (performance.now() > end) {
      throw new HttpError(
        409,
        'This form was sent before, and may still be under way. Look again in a minute.',
      );
    }
    await setTimeout(LOOK_EVERY_MS);
  }
}
