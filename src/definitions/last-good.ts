import type { Job } from '../model/job.js';
import type { ParsedFile } from './parsed-file.js';

/** An id less the part that tells apart the unnamed jobs of one class. */
export function classIdOf(id: string): string {
  return id.replace(/@[\da-f]{8}$/, '');
}

/** The jobs of a file, with the last good version in place of each one that is now broken. */
export function withLastGood(parsed: ParsedFile, before: readonly Job[]): readonly Job[] {
  if (parsed.failed) return before;
  if (parsed.broken.length === 0 || before.length === 0) return parsed.jobs;

  const present = new Set(parsed.jobs.map(({ id }) => id));
  const classIds = new Set(parsed.jobs.map(({ id }) => classIdOf(id)));
  const broken = new Set(parsed.broken);
  const unclaimed = new Map<string | null, number>();
  for (const id of parsed.broken) unclaimed.set(id, (unclaimed.get(id) ?? 0) + 1);
  const claim = (id: string | null) => {
    const left = unclaimed.get(id) ?? 0;
    unclaimed.set(id, left - 1);
    return left > 0;
  };
  // A job that lost its schedule or its class may have lost its id too. It then stands for one
  // that is gone, and no more than one: a job that was removed on purpose must stop.
  const kept = before.filter(({ id }) => {
    if (present.has(id)) return false;
    return broken.has(id) || claim(classIdOf(id)) || (!classIds.has(classIdOf(id)) && claim(null));
  });
  return [...parsed.jobs, ...kept].sort((a, b) => (a.source?.line ?? 0) - (b.source?.line ?? 0));
}
