import { readdirSync, type Stats, statSync } from 'node:fs';

/** Path to signature, taken before the path was read. It is plain JSON. */
export type Watched = Record<string, string>;

/** What about a path matters. It is the first word of the path's signature. */
export type Aspect = 'content' | 'presence' | 'listing';

const DEFINITION_NAME = /^(cronjobs?\.xml|package\.(xml|json)|ext\.ini)$/i;

export function statOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** The entries of a folder that can declare jobs. */
export function definitionNames(folder: string): string[] {
  try {
    return readdirSync(folder)
      .filter((name) => DEFINITION_NAME.test(name))
      .sort();
  } catch {
    return [];
  }
}

/** Text that changes whenever that aspect of the path does. */
export function signatureOf(path: string, aspect: Aspect): string {
  const stats = statOf(path);
  if (aspect === 'presence') return `presence ${stats?.isFile() ?? false}`;
  // The change time and the inode catch an upload that keeps the size and the modification time.
  const stamp = stats ? `${stats.ino}:${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}` : 'none';
  return `${aspect} ${stamp}`;
}

export function listingOf(folder: string): string {
  return `${signatureOf(folder, 'listing')} /${definitionNames(folder).join('/')}`;
}

/**
 * Whether any path differs from its signature. One `stat` for each path.
 * A folder is read only if something in it came or went.
 */
export function hasChanged(watched: Watched): boolean {
  for (const path in watched) {
    const before = watched[path] as string;
    const aspect = before.slice(0, before.indexOf(' ')) as Aspect;
    const now = signatureOf(path, aspect);
    if (aspect !== 'listing') {
      if (now !== before) return true;
    } else if (!before.startsWith(`${now} `)) {
      // A site writes logs and uploads beside its definitions, and those are no change.
      if (!before.endsWith(` /${definitionNames(path).join('/')}`)) return true;
    }
  }
  return false;
}
