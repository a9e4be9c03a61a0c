import { type IncomingMessage, STATUS_CODES } from 'node:http';
import type { Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { StringDecoder } from 'node:string_decoder';
import type { ActionCall, UrlAction } from '../model/action.js';
import { withAdvice } from '../model/errors.js';
import { withCapture } from './capture.js';
import { causeOf, requestUrl } from './request.js';
import { retryAfter } from './retry-after.js';
import { maskUrl } from './summary.js';

export const PUBLIC_HEADER = /^(accept(-.+)?|cache-control|content-type|host|user-agent)$/i;
const EXCERPT_BYTES = 2048;

export async function runUrl(action: UrlAction, call: ActionCall): Promise<void> {
  const { run } = call;
  const { origin } = new URL(action.url);
  const response = await requestUrl(action, call);
  const status = response.statusCode ?? 0;
  // The server's own status text is not used: it too may echo the request.
  const answer = `${status} ${STATUS_CODES[status] ?? ''}`.trim();
  // A page can repeat a secret in more encodings than can be searched for.
  const log = carriesSecrets(action) ? null : run.log;
  run.log(`HTTP ${answer}`);

  try {
    if (status < 200 || status > 299) {
      if (log) await read(response, log, undefined, EXCERPT_BYTES).catch(() => {});
      throw withAdvice(
        new Error(`${origin} answered ${answer}.`),
        retryAfter(response, run.attempt),
      );
    }
    await withCapture(action.capture, call, (sink) =>
      read(response, sink ? null : log, sink).catch((error: unknown) => {
        throw new Error(`The response of ${origin} broke off: ${causeOf(error)}.`);
      }),
    );
  } catch (error) {
    run.signal.throwIfAborted();
    throw error;
  } finally {
    response.destroy();
  }
  // An abort closes the connection, which is also how a response with no stated length ends.
  run.signal.throwIfAborted();
}

/** Reads the body until it ends or passes `limit`, and logs its start if it is text. */
async function read(
  response: IncomingMessage,
  log: ((text: string) => void) | null,
  sink: Writable | undefined,
  limit = Number.POSITIVE_INFINITY,
): Promise<void> {
  const start: Buffer[] = [];
  let size = 0;
  if (sink) response.pipe(sink, { end: false }).on('error', () => response.destroy());
  response.on('data', (chunk: Buffer) => {
    if (size < EXCERPT_BYTES) start.push(chunk.subarray(0, EXCERPT_BYTES - size));
    size += chunk.length;
    if (size > limit) response.destroy();
  });
  try {
    await finished(response);
  } finally {
    const text = new StringDecoder().write(Buffer.concat(start)).trim();
    if (text !== '' && !text.includes('\0')) log?.(size > EXCERPT_BYTES ? `${text}…` : text);
  }
}

/** Whether the request holds anything that must not come back to us in a response. */
function carriesSecrets({ url, auth, headers, body }: UrlAction): boolean {
  return (
    auth !== null ||
    Boolean(body) ||
    maskUrl(url) !== url ||
    Object.keys(headers).some((name) => !PUBLIC_HEADER.test(name))
  );
}
