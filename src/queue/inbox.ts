import { isUtf8 } from 'node:buffer';
import { randomUUID } from 'node:crypto';
import { renameSync } from 'node:fs';
import { lstat, readdir, rm } from 'node:fs/promises';
import { join, sep } from 'node:path';
import { makePrivateFolder, unless } from '../store/file/folder.js';
import { shortName } from './documents.js';
import { isSpill } from './spill.js';

const TEMPORARY =
  /^[.~#]|(~|\.(tmp|temp|part|partial|filepart|crdownload|swp))$|^(thumbs\.db|desktop\.ini)$/i;
const DEAD_DRAFT = /^\.spilled-.*\.tmp$/;
const DRAFT_LIFE_MS = 3600_000;

/** The files that wait in one folder: spilled tasks in their order, then others, oldest first. */
export class Inbox {
  spilled = new Set<string>();
  /** Files that people or other programs put there, with the time at which each was written. */
  dropped = new Map<string, number>();
  lastSpilled: string | undefined;
  private listedAt = -Infinity;
  /** The listing under way may have missed the files for whose sake it was expired. */
  private listingIsStale = false;
  private listing: Promise<void> | null = null;

  constructor(readonly dir: string) {}

  get size(): number {
    return this.spilled.size + this.dropped.size;
  }

  *names(): Iterable<string> {
    yield* this.spilled;
    yield* this.dropped.keys();
  }

  add(name: string): void {
    this.spilled.add(name);
    this.lastSpilled = name;
  }

  delete(name: string): void {
    this.spilled.delete(name);
    this.dropped.delete(name);
  }

  /** Makes the next `refresh` list the folder. */
  expire(): void {
    this.listedAt = -Infinity;
    this.listingIsStale = true;
  }

  /** Lists the folder, unless that was done in the last `maxAge` milliseconds. */
  refresh(maxAge: number): Promise<void> {
    if (this.listing === null && performance.now() - this.listedAt < maxAge)
      return Promise.resolve();
    if (this.listing !== null && this.listingIsStale)
      return this.listing.then(() => this.listOnce());
    return this.listOnce();
  }

  private listOnce(): Promise<void> {
    this.listing ??= this.list().finally(() => {
      this.listing = null;
    });
    return this.listing;
  }

  private async list(): Promise<void> {
    this.listingIsStale = false;
    makePrivateFolder(this.dir);
    const known = new Set(this.spilled);
    const entries = await readdir(this.dir, { withFileTypes: true });
    const names = entries.filter((entry) => entry.isFile()).map(({ name }) => name);
    if (names.some((name) => name.includes('\ufffd')) && (await this.repairNames()))
      return this.list();
    const dropped: [string, number][] = [];
    for (const name of names.sort()) {
      if (isSpill(name) || (TEMPORARY.test(name) && !DEAD_DRAFT.test(name))) continue;
      const path = join(this.dir, name);
      const at = this.dropped.get(name) ?? (await lstat(path).catch(() => null))?.mtimeMs;
      if (at === undefined) continue;
      if (!DEAD_DRAFT.test(name)) dropped.push([name, at]);
      else if (Date.now() - at > DRAFT_LIFE_MS) await rm(path, { force: true });
    }
    const addedMeanwhile = [...this.spilled].filter((name) => !known.has(name));
    const spilled = [...names.filter(isSpill), ...addedMeanwhile];
    this.spilled = new Set(spilled);
    this.lastSpilled = spilled.at(-1);
    this.dropped = new Map(dropped.sort((a, b) => a[1] - b[1]));
    this.listedAt = this.listingIsStale ? -Infinity : performance.now();
  }

  /** Renames the files whose names are not UTF-8, as old FTP clients send them: no string opens one. */
  private async repairNames(): Promise<boolean> {
    let renamed = false;
    for (const bytes of await readdir(this.dir, 'buffer')) {
      const name = bytes.toString('latin1');
      if (isUtf8(bytes) || TEMPORARY.test(name)) continue;
      const from = Buffer.concat([Buffer.from(this.dir + sep), bytes]);
      const to = join(this.dir, `${randomUUID().slice(0, 8)}-${shortName(name)}`);
      unless(['ENOENT'], () => renameSync(from, to));
      renamed = true;
    }
    return renamed;
  }
}
