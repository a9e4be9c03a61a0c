import { lstatSync } from 'node:fs';
import { join } from 'node:path';

/** Holds a file while a process adds its task to the store. */
export const TAKING = '.taking';
/** Holds the marks of spilled ids. */
export const IDS = '.ids';
export const REJECTED = 'rejected';

/**
 * The path of a folder that the queue keeps inside a pickup folder. Files are moved and deleted
 * there, so it throws if a link has been put in its place.
 */
export function subfolder(dir: string, name: string): string {
  const path = join(dir, name);
  if (!lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) return path;
  throw new Error(`${path} is a link, and the queue keeps its own files there. Delete the link.`);
}
