// Windows refuses to open, rename or delete a file that another process holds, as a virus scanner
// does with each new one. It also lists a deleted file until its last holder has closed it.
import { closeSync, openSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';

/** In all. The first blocks the event loop, so it only outlasts a quick look at a small file. */
const BLOCKING_MS = 128;
const WAITING_MS = 4096;

/** What an operation on a held file fails with. Elsewhere these codes mean a lasting refusal. */
export const heldCodes = (): string[] =>
  process.platform === 'win32' ? ['EPERM', 'EBUSY', 'EACCES'] : [];

/** What looking at a file fails with once it has been deleted. */
export const goneCodes = (): string[] =>
  process.platform === 'win32' ? ['ENOENT', 'EPERM'] : ['ENOENT'];

const isHeld = (error: unknown) => heldCodes().includes(Object(error).code);

/** Runs a file operation, and repeats it for a moment if the file is held. */
export function retryWhileHeld<T>(operation: () => T): T {
  for (let pause = 1; ; pause *= 2) {
    try {
      return operation();
    } catch (error) {
      if (!isHeld(error) || pause >= BLOCKING_MS) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pause);
    }
  }
}

/** As `retryWhileHeld`, for some seconds, and with the event loop free. */
export async function retryWhileHeldAsync<T>(operation: () => Promise<T>): Promise<T> {
  for (let pause = 1; ; pause *= 2) {
    try {
      return await operation();
    } catch (error) {
      if (!isHeld(error) || pause >= WAITING_MS) throw error;
      await setTimeout(pause);
    }
  }
}

/** Whether another program keeps the file to itself, as one that is still writing it does. */
export function isLocked(path: string): boolean {
  if (process.platform !== 'win32') return false;
  try {
    closeSync(openSync(path, 'r+'));
    return false;
  } catch (error) {
    return Object(error).code === 'EBUSY';
  }
}
