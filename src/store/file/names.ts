import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { unless } from './folder.js';

/** A journal that is held open for reading and appending, and so outlives its name. */
export interface HeldJournal {
  generation: number;
  fd: number;
}

export function journalPath(dir: string, generation: number): string {
  return join(dir, `journal-${generation}.log`);
}

/** Where the journal with this id is written, before it is published. */
export function draftPath(dir: string, id: string): string {
  return join(dir, `draft-${id}.tmp`);
}

export function namesIn(dir: string): string[] {
  return unless(['ENOENT', 'ENOTDIR'], () => readdirSync(dir)) ?? [];
}

/** 0 for any other name. */
export function generationOf(name: string): number {
  return Number(/^journal-(\d+)\.log$/.exec(name)?.[1] ?? 0);
}

/** The journal in use is the one with the highest number. 0 if there is none. */
export function latestGeneration(dir: string): number {
  return namesIn(dir).reduce((latest, name) => Math.max(latest, generationOf(name)), 0);
}
