// The names of the files in a pickup folder.
import { createHash, randomBytes } from 'node:crypto';

/** Leaves room for a prefix within the 255 bytes that a file's name may have. */
const NAME_BYTES = 100;
const SPILL = /^spilled-(\d{16})-([0-9a-f]{32})\.xml$/;
const DRAFT = /^\.(spilled-[\w-]+\.xml)\.\w+\.tmp$/;

/** Stands for a task's id in the names of files. */
export function keyOf(id: string): string {
  return createHash('sha256').update(id, 'utf16le').digest('hex').slice(0, 32);
}

/** Names sort by `stamp`, a time in microseconds. */
export function spillName(stamp: number, id: string): string {
  return `spilled-${String(stamp).padStart(16, '0')}-${keyOf(id)}.xml`;
}

export function isSpill(name: string): boolean {
  return SPILL.test(name);
}

/** 0 for any name but a spill's. */
export function stampIn(name: string): number {
  return Number(SPILL.exec(name)?.[1] ?? 0);
}

export function keyIn(name: string): string | undefined {
  return SPILL.exec(name)?.[2];
}

/** A new temporary name for something that is written on behalf of this spill. */
export function draftName(spill: string): string {
  return `.${spill}.${randomBytes(4).toString('hex')}.tmp`;
}

/** Undefined for any name but a draft's. */
export function spillOfDraft(name: string): string | undefined {
  return DRAFT.exec(name)?.[1];
}

/** The end of a file's name, in whole characters. */
export function shortName(name: string): string {
  const characters = [...name].slice(-NAME_BYTES);
  while (Buffer.byteLength(characters.join('')) > NAME_BYTES) characters.shift();
  return characters.join('');
}
