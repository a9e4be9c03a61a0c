// From the bytes of a response to its content, and to its text.
import type { IncomingMessage } from 'node:http';
import { pipeline, type Transform } from 'node:stream';
import { createBrotliDecompress, createGunzip, createInflate, createInflateRaw } from 'node:zlib';

/** Its message quotes nothing from the response, and may follow "The response of …". */
export class ContentError extends Error {}

type Chunks = AsyncIterable<Buffer>;

const MAX_CODINGS = 3;
/** Content beyond this size may be only so many times larger than what was received. */
const UNCHECKED_BYTES = 100 * 1024 * 1024;
const MAX_EXPANSION = 200;
const OPTIONS = { chunkSize: 64 * 1024 };

const DECODERS = new Map<string, (firstByte: number) => Transform>([
  ['gzip', () => createGunzip(OPTIONS)],
  ['x-gzip', () => createGunzip(OPTIONS)],
  ['br', () => createBrotliDecompress(OPTIONS)],
  // Some servers leave out the zlib header that "deflate" calls for.
  ['deflate', (byte) => ((byte & 0x0f) === 8 ? createInflate : createInflateRaw)(OPTIONS)],
]);
const UNREADABLE = /^(zstd|(x-)?compress|dcb|dcz)$/;

/** In the order applied. What names no compression, such as `identity` or `utf-8`, is left out. */
export function codingsOf({ headers }: IncomingMessage): string[] {
  const names = headers['content-encoding']?.toLowerCase().match(/[^\s,]+/g) ?? [];
  return names.filter((name) => DECODERS.has(name) || UNREADABLE.test(name));
}

export const canDecode = (codings: string[]): boolean =>
  codings.length <= MAX_CODINGS && codings.every((name) => DECODERS.has(name));

/** The body with these codings undone. It throws if the body breaks off or is damaged. */
export async function* contentOf(response: IncomingMessage, codings: string[]): Chunks {
  let received = 0;
  let size = 0;
  async function* counted(): Chunks {
    for await (const chunk of response) {
      received += chunk.length;
      yield chunk;
    }
  }
  try {
    for await (const chunk of codings.reduceRight(decompress, counted())) {
      size += chunk.length;
      if (size > UNCHECKED_BYTES && size > received * MAX_EXPANSION) {
        throw new ContentError(
          `expands to over 100 MB and ${MAX_EXPANSION} times its size. If it is meant to, send "Accept-Encoding: identity"`,
        );
      }
      yield chunk;
    }
  } catch (error) {
    const { code = '' } = error as NodeJS.ErrnoException;
    if (code === 'Z_BUF_ERROR') throw new ContentError('broke off in its compressed content');
    if (/^(Z_|ERR__ERROR_)/.test(code)) throw new ContentError('is not compressed as it says');
    throw error;
  }
}

async function* decompress(source: Chunks, coding: string): Chunks {
  const rest = source[Symbol.asyncIterator]();
  const { value: first, done } = await rest.next();
  // The answer to a HEAD request, for one, names a coding and has no body.
  if (done) return;
  const decoder = DECODERS.get(coding)?.(first[0] as number) as Transform;
  decoder.write(first);
  // An error on either side reaches the reader of the decoder.
  yield* pipeline({ [Symbol.asyncIterator]: () => rest }, decoder, () => {});
}

const BYTE_ORDER_MARKS = { efbbbf: 'utf-8', fffe: 'utf-16le', feff: 'utf-16be' };
const IN_HEADER = /;\s*charset\s*=\s*["']?([\w.:-]+)/i;
const IN_MARKUP = /(?:^<\?xml\s[^>]*encoding|<meta\s[^>]*charset)\s*=\s*["']?([\w.:-]+)/i;

/** The start of a body, read as a browser would. A character that is cut in two is left out. */
export function textOf(start: Buffer, { headers }: IncomingMessage): string {
  const head = start.toString('hex', 0, 3);
  const inMarkup = IN_MARKUP.exec(start.toString('latin1'))?.[1];
  const labels = [
    Object.entries(BYTE_ORDER_MARKS).find(([mark]) => head.startsWith(mark))?.[1],
    IN_HEADER.exec(headers['content-type'] ?? '')?.[1],
    // A declaration that can be read as ASCII is not in UTF-16, whatever it says.
    inMarkup?.replace(/^utf-16.*/i, 'utf-8'),
  ];
  for (const label of labels.filter(Boolean)) {
    try {
      return new TextDecoder(label).decode(start, { stream: true });
    } catch {
      // Node knows no such charset.
    }
  }
  return new TextDecoder().decode(start, { stream: true });
}
