import * as fs from 'node:fs';
import { join } from 'node:path';
import { retryWhileHeld } from '../model/held-files.js';
import {
  codeOf,
  createPrivateFile,
  makePrivateFolder,
  syncFolder,
  unless,
} from '../store/file/folder.js';
import { namesIn } from '../store/file/names.js';
import { draftName, keyIn, spillOfDraft } from './names.js';
import { IDS, subfolder } from './subfolders.js';

const TRAILER = /<!-- (\S+) -->\n$/;
const TRAILER_BYTES = 128;
/** How systems refuse to rename a folder onto a name that is in use. */
const NAME_IN_USE = ['EEXIST', 'ENOTEMPTY', 'ENOTDIR'];

/** The names of a spill's draft and of the spill. A mark of version 0.1.0 has neither. */
export type Mark = { draft: string; name: string } | { draft?: undefined; name?: undefined };

/** The comment in which a spill ends, so that a link to it can serve as its mark. */
export const trailerOf = (draft: string): string => `<!-- ${draft} -->\n`;

/**
 * The marks under `.ids`, by which any process finds a spilled id without listing the folder. A
 * mark appears whole or not at all, and only one writer can make it. It is judged by the name that
 * it holds and not by its count of links, since backups add links and break them.
 */
export class Marks {
  constructor(private readonly dir: string) {}

  get isEmpty(): boolean {
    const folder = unless(['ENOENT'], () => fs.opendirSync(this.folder, { bufferSize: 1 }));
    try {
      return !folder?.readSync();
    } finally {
      folder?.closeSync();
    }
  }

  read(key: string): Mark | undefined {
    const path = join(this.folder, key);
    const stats = fs.lstatSync(path, { throwIfNoEntry: false });
    if (!stats) return undefined;
    const draft = stats.isDirectory() ? namesIn(path)[0] : stats.isFile() && trailerIn(path);
    const name = draft && spillOfDraft(draft);
    return draft && name ? { draft, name } : {};
  }

  /** False if the key has a mark. */
  make(key: string, draft: string): boolean {
    const { folder } = this;
    makePrivateFolder(folder);
    try {
      fs.linkSync(join(this.dir, draft), join(folder, key));
      return true;
    } catch (error) {
      // File systems refuse hard links with many codes. Any other fault will come up again.
      return codeOf(error) !== 'EEXIST' && this.makeAsFolder(join(folder, key), draft);
    }
  }

  remove(key: string): void {
    retryWhileHeld(() => fs.rmSync(join(this.folder, key), { force: true, recursive: true }));
  }

  /** Frees the id of a spill that is done with, unless a later task has spilled with that id. */
  forget(name: string): void {
    const key = keyIn(name);
    const mark = key && this.read(key);
    if (mark && (mark.name ?? name) === name) this.remove(key);
  }

  sync(): Promise<void> {
    return syncFolder(this.folder);
  }

  private get folder(): string {
    return subfolder(this.dir, IDS);
  }

  /** A rename replaces a file, but not a folder with something in it: here, the draft's name. */
  private makeAsFolder(path: string, draft: string): boolean {
    const prepared = join(this.dir, draftName(spillOfDraft(draft) as string));
    try {
      makePrivateFolder(prepared);
      fs.closeSync(createPrivateFile(join(prepared, draft)));
      fs.renameSync(prepared, path);
      return true;
    } catch (error) {
      fs.rmSync(prepared, { force: true, recursive: true });
      if (NAME_IN_USE.includes(codeOf(error) ?? '') || fs.existsSync(path)) return false;
      throw error;
    }
  }
}

function trailerIn(path: string): string | undefined {
  const fd = unless(['ENOENT'], () => fs.openSync(path, 'r'));
  if (fd === undefined) return undefined;
  try {
    const end = Buffer.alloc(TRAILER_BYTES);
    const position = Math.max(0, fs.fstatSync(fd).size - end.length);
    return TRAILER.exec(end.toString('latin1', 0, fs.readSync(fd, end, { position })))?.[1];
  } finally {
    fs.closeSync(fd);
  }
}
