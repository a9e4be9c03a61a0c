import { constants } from 'node:fs';
import { type FileHandle, open } from 'node:fs/promises';
import { MAX_FILE_BYTES } from '../definitions/text.js';
import { messageOf } from '../model/problem.js';
import { codeOf } from '../store/file/folder.js';
import { parse } from './document-parser.js';
import { type ParsedDocument, type ParseRequest, refused } from './parse-document.js';

/** A file may have been swapped since it was listed: for a link, or a pipe that would never open. */
const FILE_ONLY = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
/** What opening a link or a socket fails with. */
const NOT_A_FILE = ['ELOOP', 'EMLINK', 'ENXIO'];
/** How much of each end of a file is looked at, to tell whether it is whole. */
const END_BYTES = 4096;

/** Null if the file is gone. */
export async function readDocument(
  path: string,
  request: ParseRequest,
): Promise<ParsedDocument | null> {
  const bytes = await withFile(path, (file) => file.readFile());
  if (bytes === null) return null;
  return 'refusal' in bytes ? refused(request.file, bytes.refusal) : parse(bytes, request);
}

/**
 * The visible ASCII at both ends of a file, which is the same in every encoding. Empty if the file
 * cannot be read.
 */
export async function readEnds(path: string): Promise<string> {
  const ends = await withFile(path, async (file, size) => {
    const length = Math.min(size, END_BYTES);
    const bytes = Buffer.alloc(2 * length);
    await file.read(bytes, 0, length, 0);
    await file.read(bytes, length, length, size - length);
    return bytes.toString('latin1').replace(/[^!-~]/g, '');
  });
  return typeof ends === 'string' ? ends : '';
}

async function withFile<T>(
  path: string,
  read: (file: FileHandle, size: number) => Promise<T>,
): Promise<T | { refusal: string } | null> {
  const notAFile = { refusal: 'It is not a regular file. Put the document itself in the folder.' };
  let file: FileHandle | undefined;
  try {
    file = await open(path, FILE_ONLY);
    const stats = await file.stat();
    if (!stats.isFile()) return notAFile;
    if (stats.size > MAX_FILE_BYTES) return { refusal: 'It is larger than the limit of 10 MB' };
    return await read(file, stats.size);
  } catch (error) {
    const code = codeOf(error) ?? '';
    if (code === 'ENOENT') return null;
    if (NOT_A_FILE.includes(code)) return notAFile;
    // The second is how Windows says it.
    if (code !== 'EACCES' && code !== 'EPERM') throw error;
    return { refusal: `The site's user may not read it: ${messageOf(error)}` };
  } finally {
    await file?.close();
  }
}
