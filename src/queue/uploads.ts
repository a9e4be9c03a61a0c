import { lstatSync } from 'node:fs';
import { MAX_FILE_BYTES } from '../definitions/text.js';
import { isLocked } from '../model/held-files.js';
import { readDocument, readEnds } from './documents.js';
import type { DocumentRules } from './parse-document.js';

/** How long a file must be left alone before it is given up on, if it may be an upload's start. */
const UPLOAD_SETTLE_MS = 15_000;
const SETTLE_MS = 1000;

/** Tells the files that can be taken from those whose writer may still be at work. */
export class Uploads {
  /** By path, the size and time at which a file did not parse, so that it is not parsed again. */
  private readonly unfinished = new Map<string, string>();

  constructor(private readonly rules: DocumentRules) {}

  /** True also for a file that is gone or bad. */
  async isSettled(path: string): Promise<boolean> {
    const known = this.unfinished.get(path);
    this.unfinished.delete(path);
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (isLocked(path)) return false;
    // More of an upload could not put a file right that is too large.
    if (!stats || stats.size > MAX_FILE_BYTES) return true;
    const age = Date.now() - Math.min(stats.mtimeMs, stats.ctimeMs);
    if (age > UPLOAD_SETTLE_MS) return true;
    const ends = await readEnds(path);
    if (/<\/job>$/i.test(ends) || (age > SETTLE_MS && !/^(<|$)/.test(ends))) return true;
    const version = `${stats.size} ${stats.ctimeMs}`;
    // A whole document may end otherwise, as in a comment.
    const request = { ...this.rules, file: path, now: 0, outline: true };
    if (version !== known && (await readDocument(path, request))?.task) return true;
    this.unfinished.set(path, version);
    return false;
  }
}
