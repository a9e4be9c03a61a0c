import { createHash } from 'node:crypto';
import type { Engine } from '../engine/engine.js';
import { checkCallOptions } from '../model/call-options.js';
import { parseDuration } from '../schedule/duration.js';
import type { ClaimKeyOptions } from './types.js';

/** A key may be long, or a secret such as a form's token, so the store gets only its hash. */
function idOf(key: string, caller: string): string {
  if (typeof key !== 'string' || key === '')
    throw new TypeError(`${caller} takes a key, which is text that is not empty`);
  return createHash('sha256').update(key, 'utf16le').digest('base64url');
}

export function claimKey({ store, now }: Engine, key: string, how: ClaimKeyOptions) {
  const id = idOf(key, 'claimKey');
  checkCallOptions('claimKey', how, ['keepFor']);
  const keepFor = parseDuration(how.keepFor ?? '7d', 'keepFor');
  if (keepFor <= 0) throw new TypeError('"keepFor" must be more than 0');
  const at = now();
  return store.claimKey({ id, at, until: at + keepFor });
}

export function releaseKey({ store }: Engine, key: string): Promise<void> {
  return store.releaseKey(idOf(key, 'releaseKey'));
}
