import { existsSync, lstatSync, statSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { resolveLinks, startsAt, upward } from './project.js';

// Tells the release folders of one site from other sites, by their paths and a `current` link.

const VERSION = /(?<![a-z0-9])[0-9a-f]{6,}(?![a-z0-9])|\d+|blue|green/gi;
const HOLDS_RELEASES = /^[._]?(release|deploy|deployment|version|revision|build)s$/i;
const STAGING = /^\D*stag(e|ing)\D*$/i;
const STAGING_WORD = /(?<![a-z])(stage|staging|preview|test|testing|dev|qa|uat)(?![a-z])/gi;
const RELEASE = /[\\/]releases[\\/]([^\\/]+)/;

/** Whether two paths differ at most in a number, a hash or a colour, such as app-7 and app-12. */
export function differByVersion(a: string, b: string): boolean {
  return a === b || differenceOf(a, b)?.isVersion === true;
}

/** Whether a word in its path, such as staging, marks a folder as a copy of one that is still there. */
export function isTrialCopy(folder: string, original: string): boolean {
  const words = (path: string) => path.match(STAGING_WORD)?.length ?? 0;
  return words(folder) > words(original) && existsSync(original);
}

/** A path that is the same for all of a site's release folders. `real` has no links in it. */
export function sitePathOf(real: string): string {
  const linked = throughCurrentLink(real);
  if (linked !== null) return linked;
  return STAGING.test(RELEASE.exec(real)?.[1] ?? '') ? real : withoutRelease(real);
}

export function withoutRelease(path: string): string {
  return path.replace(RELEASE, '');
}

/**
 * The path by way of a `current` link in a folder above it. The link may lead to another release,
 * since a release can be started before the link has moved to it, or after it has moved on.
 */
export function throughCurrentLink(real: string): string | null {
  for (const folder of upward(dirname(real))) {
    const link = join(folder, 'current');
    if (!isOwnersLink(link)) continue;
    const target = resolveLinks(link);
    const release = real.split(sep).slice(0, target.split(sep).length).join(sep);
    const difference = differenceOf(release, target);
    if (startsAt(target, real) || difference?.isVersion || difference?.isAmongReleases) {
      return link + real.slice(release.length);
    }
  }
  return null;
}

/** A link in a folder such as /tmp may be anyone's, and must not say where the site's code is. */
function isOwnersLink(path: string): boolean {
  if (!existsSync(path) || !lstatSync(path).isSymbolicLink()) return false;
  return process.platform === 'win32' || (statSync(dirname(path)).mode & 0o002) === 0;
}

/** What is known of the one folder name in which two paths differ. Null if there is not just one. */
function differenceOf(a: string, b: string) {
  const [ours, theirs] = [a.split(sep), b.split(sep)];
  const at = ours.findIndex((name, index) => name !== theirs[index]);
  if (at < 0 || ours.with(at, theirs[at] ?? '').join(sep) !== b) return null;
  const [name = '', other = '', parent = ''] = [ours[at], theirs[at], ours[at - 1]];
  return {
    isVersion: name.replace(VERSION, '#') === other.replace(VERSION, '#'),
    isAmongReleases: HOLDS_RELEASES.test(parent) && !STAGING.test(name),
  };
}
