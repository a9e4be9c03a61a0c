import { utimesSync } from 'node:fs';
import { isTrialCopy } from '../definitions/releases.js';
import type { Engine } from '../engine/engine.js';
import { type Identity, isPredecessor, labelPath, readLabel } from '../store/file/label.js';
import { lastUsed, storesNear, storesOf } from '../store/file/location.js';
import { jsonFile } from './json-file.js';

const ROOTS_KEPT = 8;

/** Shows to other sites that this store is in use, though the process may never write to it. */
export function touchLabel(dir: string): void {
  try {
    utimesSync(labelPath(dir), new Date(), new Date());
  } catch {
    // A store gets its label when it is first opened.
  }
}

/**
 * Ties a default store to its site, and notes the other stores in which the site may have left
 * work. True if there are new ones. `given` is the option `root`.
 */
export async function labelStore({ store, poller }: Engine, given: string, site: Identity) {
  const dir = store.location;
  const before = readLabel(dir);
  const { name = before.name, root, real, place } = site;
  const isListed = [given, real].every((folder) => before.roots?.includes(folder));
  if (isListed && before.place === place && before.name === name) return false;

  const { seed, formerStores = {}, roots = [] } = poller.settings;
  const isOfThisSite = (other: string) => {
    const label = readLabel(other);
    if (label.root !== undefined && isTrialCopy(root, label.root)) return false;
    return (name !== undefined && label.name === name) || isPredecessor(label, site);
  };
  // The seed is written with the first definitions, so a store without one has only just begun.
  const sameName = seed === undefined ? storesNear(given).filter(isOfThisSite) : [];
  const found = [...storesOf(given, site), ...sameName]
    .filter((other) => other !== dir && !(other in formerStores))
    .map((other) => [other, { usedAt: lastUsed(other), notedAt: Date.now() }]);
  if (found.length > 0) {
    await poller.configure({ formerStores: { ...formerStores, ...Object.fromEntries(found) } });
  }
  // Version 0.1.0 named its folder only here, and its stored paths lead there.
  if (before.root && !before.place) {
    await poller.configure({ roots: [{ root: before.root, name }, ...roots] });
  }
  const latest = [...new Set([root, given, real, ...(before.roots ?? [])])].slice(0, ROOTS_KEPT);
  jsonFile(labelPath(dir)).write({ name, root, place, roots: latest });
  return found.length > 0;
}
