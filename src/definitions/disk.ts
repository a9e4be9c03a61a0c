import { realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import { definitionNames, listingOf, signatureOf, statOf, type Watched } from './watched.js';

/** Past this many paths in one folder, watching the folder is cheaper. */
const MAX_PATHS_PER_FOLDER = 16;

/** The file system as one load sees it. Whatever is asked about is watched from then on. */
export class Disk {
  readonly watched: Watched = {};
  private readonly found = new Map<string, boolean>();
  private readonly asked = new Map<string, number>();

  /** Call it before reading the file, so that a write during the read shows as a change. */
  watchContent(path: string): string {
    const known = this.watched[path];
    if (known?.startsWith('content')) return known;
    const signature = signatureOf(path, 'content');
    this.watched[path] = signature;
    return signature;
  }

  /** The definition files in a folder, or undefined if `path` is no folder. */
  list(path: string): string[] | undefined {
    if (!statOf(path)?.isDirectory()) return undefined;
    this.watched[path] ??= listingOf(path);
    return definitionNames(path);
  }

  isFile(path: string): boolean {
    let found = this.found.get(path);
    if (found !== undefined) return found;
    const folder = dirname(path);
    const count = (this.asked.get(folder) ?? 0) + 1;
    this.asked.set(folder, count);
    if (count > MAX_PATHS_PER_FOLDER) this.watchContent(folder);
    else this.watched[path] ??= signatureOf(path, 'presence');
    found = statOf(path)?.isFile() ?? false;
    this.found.set(path, found);
    return found;
  }
}

export function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return path;
  }
}
