import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Project } from './project.js';

export const BUNDLE_COMMAND = 'visitcron bundle';

/**
 * Puts the command before the site's build script, since a build with an old bundle would lack the
 * newest jobs. Only that text of package.json changes. Gives false if there is no such script.
 */
export function bundleBeforeBuild(project: Project): boolean {
  const script = project.manifest.scripts?.build;
  if (typeof script !== 'string' || !project.has('package.json')) return false;
  if (script.includes(BUNDLE_COMMAND)) return true;
  const file = join(project.folder, 'package.json');
  // As Latin-1, every byte is written back as it was, whatever the file's encoding.
  const before = readFileSync(file, 'latin1');
  const after = before.replace(/("build"\s*:\s*)("(?:[^"\\]|\\.)*")/g, (entry, key, value) =>
    JSON.parse(Buffer.from(value, 'latin1').toString()) === script
      ? `${key}"${BUNDLE_COMMAND} && ${value.slice(1)}`
      : entry,
  );
  if (after !== before) writeFileSync(file, after, 'latin1');
  return after !== before;
}
