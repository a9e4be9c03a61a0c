import { mkdirSync, renameSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { RESUMABLE, siteRoot, styleOf } from './site.mjs';

const GROUPS = 12;

/** Its arguments are its key, its group, its style, whether its first attempt fails, and padding. */
export function makeTask(number, plan, random) {
  const key = `task${number}`;
  const group = random() < 0.3 ? `group${Math.floor(random() * GROUPS)}` : '';
  const style = styleOf(number, RESUMABLE.tasks);
  // A retry that goes on from a checkpoint has to be common even in a soak with few kills.
  const fails = random() < (style === 'plain' ? 0.05 : 0.5);
  return {
    args: [key, group, style, fails, 'x'.repeat(plan.padding)],
    description: key,
    priority: 1 + Math.floor(random() * 4),
    retries: 1,
    retryDelay: 2000,
    delay: random() < 0.05 ? 5000 : 0,
    ...(group && { group }),
    ...(random() < 0.5 && { id: key }),
  };
}

/** It kills its process three times, which has to cost it its one retry and no more. */
export const deadlyTask = (key) => ({
  handler: 'run',
  args: [key, '', 'deadly'],
  description: key,
  retries: 1,
  retryDelay: 2000,
});

/** The document has no id, so a file that is taken twice shows as two ids. */
export function dropFile(key, plan, random) {
  const root = siteRoot(plan, Math.floor(random() * plan.sites));
  const folder = join(root, random() < 0.5 ? 'pickup' : 'priority');
  const path = join(folder, `${key}.xml`);
  const argument = `<argument><value>${key}</value></argument>`;
  mkdirSync(folder, { recursive: true });
  writeFileSync(
    `${path}.part`,
    `<job><handler>run</handler><description>${key}</description>${argument}<timeout>600000</timeout></job>`,
  );
  renameSync(`${path}.part`, path);
}

/** All who look next find a stale lock, and several reclaim it at once. False if it was in flux. */
export function plantStaleLock(plan) {
  const lock = join(plan.folder, 'state', 'lock');
  try {
    mkdirSync(lock, { recursive: true });
    utimesSync(lock, 1, 1);
    return true;
  } catch (error) {
    if (error.code !== 'ENOENT') throw error;
    return false;
  }
}
