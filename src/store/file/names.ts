import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { unless } from './folder.js';

export function journalPath(dir: string, generation: number): string {
  return join(dir, `journal-${generation}.log`);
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
