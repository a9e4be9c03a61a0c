import type { Body } from './route.js';

/** Null as soon as it passes `limit` bytes. */
export async function readBody(chunks: AsyncIterable<Uint8Array>, limit: number): Promise<Body> {
  const read: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    size += chunk.length;
    if (size > limit) return null;
    read.push(chunk);
  }
  return Buffer.concat(read).toString();
}

/** What a body parser left behind, under the same limit. */
export function parsedBody(parsed: unknown, limit: number): Body {
  const body = Buffer.isBuffer(parsed) ? parsed.toString() : (parsed ?? '');
  const text = typeof body === 'string' ? body : JSON.stringify(body);
  if (Buffer.byteLength(text) > limit) return null;
  return typeof body === 'object' ? (body as Record<string, unknown>) : text;
}
