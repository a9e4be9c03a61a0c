import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { packageName, projectOf, resolveLinks } from '../../definitions/project.js';
import { differByVersion, sitePathOf, throughCurrentLink } from '../../definitions/releases.js';

/** Who a site is, as far as the choice of its store goes. */
export interface Identity {
  /** Its package's name. */
  name: string | undefined;
  /** The project's folder, as the site names it. */
  root: string;
  /** The same with no links in it. */
  real: string;
  /** What all of its release folders have in common. */
  place: string;
}

/** What a store's folder says of the site that uses it. Version 0.1.0 wrote `name` and `root`. */
export interface Label {
  name?: string;
  root?: string;
  place?: string;
  /** The folders from which it was used last, `root` among them. */
  roots?: string[];
}

export function identify(given: string): Identity {
  const root = projectOf(given);
  const real = resolveLinks(root);
  return { name: packageName(root), root, real, place: sitePathOf(real) };
}

export const labelPath = (dir: string) => join(dir, 'site.json');

/** Empty if it is missing or damaged. */
export function readLabel(dir: string): Label {
  try {
    const { name, root, place, roots } = JSON.parse(readFileSync(labelPath(dir), 'utf8'));
    const text = (value: unknown) => (typeof value === 'string' ? value : undefined);
    const all = [root, roots].flat().filter((folder) => typeof folder === 'string');
    return { name: text(name), root: text(root), place: text(place), roots: [...new Set(all)] };
  } catch {
    return {};
  }
}

/** Whether the store was used from this site's folder, or from another of its releases. */
export function wasUsedAt({ place, roots = [] }: Label, site: Identity): boolean {
  const isOurs = (root: string) => sitePathOf(resolveLinks(projectOf(root))) === site.place;
  return place === site.place || roots.some(isOurs);
}

/** Unlike `wasUsedAt`, it is false for a neighbour, as releases/shop is to releases/blog. */
export function isPredecessor(label: Label, site: Identity): boolean {
  const isLinked = site.place === throughCurrentLink(site.real);
  const isEarlier = (root: string) => differByVersion(resolveLinks(projectOf(root)), site.real);
  return wasUsedAt(label, site) && (isLinked || (label.roots ?? []).some(isEarlier));
}

/** A site keeps its store when it gains a name, or when its package.json is missing for a while. */
export function nameFits(label: Label, site: Identity): boolean {
  if (label.root === undefined || label.name === site.name) return true;
  return (label.name === undefined || site.name === undefined) && isPredecessor(label, site);
}
