import { realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import { definitionNames, listingOf, signatureOf, statOf, type Watched } from './watched.js';

/** Past this many paths in one folder, watching the folder is cheaper. */
const MAX_PATHS_PER_FOLDER = 16;

/** The file system as one load sees it. Whatever is asked about is watched from then on. */
export class Disk {
  readonly watched: Watched = {};
  private readonly askedByFolder = new Map<string, Set<string>>();

  /** The modules in `bundled` count as files, whether or not they are there. */
  constructor(private readonly bundled: { has(path: string): boolean } = new Set()) {}

  /** Call it before reading the file, so that a write during the read shows as a change. */
  watchContent(path: string): void {
    if (!this.watched[path]?.startsWith('content'))
      this.watched[path] = signatureOf(path, 'content');
  }

  /** The definition files in a folder, or undefined if `path` is no folder. */
  list(path: string): string[] | undefined {
    if (!statOf(path)?.isDirectory()) return undefined;
    this.watched[path] ??= listingOf(path);
    return definitionNames(path);
  }

  isFile(path: string): boolean {
    return this.bundled.has(path) || this.isOnDisk(path);
  }

  isOnDisk(path: string): boolean {
    const folder = dirname(path);
    const asked = this.askedByFolder.get(folder) ?? new Set();
    this.askedByFolder.set(folder, asked.add(path));
    if (asked.size > MAX_PATHS_PER_FOLDER) this.watchContent(folder);
    else this.watched[path] ??= signatureOf(path, 'presence');
    return statOf(path)?.isFile() ?? false;
  }

  exists(path: string): boolean {
    this.watchContent(path);
    return statOf(path) !== undefined;
  }
}

export function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return path;
  }
}
