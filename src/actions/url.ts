import { type IncomingMessage, STATUS_CODES } from 'node:http';
import type { Writable } from 'node:stream';
import type { ActionCall, Capture, UrlAction } from '../model/action.js';
import { withAdvice } from '../model/errors.js';
import { withCapture } from './capture.js';
import { describeNetworkError } from './connection.js';
import { requestUrl } from './request.js';
import { ContentError, canDecode, codingsOf, contentOf, textOf } from './response-body.js';
import { retryAfter } from './retry-after.js';
import { carriesSecrets } from './url-secrets.js';

const EXCERPT_BYTES = 2048;

interface ReadOptions {
  log: ((text: string) => void) | null;
  sink?: Writable;
  limit?: number;
}

export async function runUrl(action: UrlAction, call: ActionCall): Promise<void> {
  const { run } = call;
  const { origin } = new URL(action.url);
  const { response, warning } = await requestUrl(askingForGzip(action), call);
  const status = response.statusCode ?? 0;
  // The server's own status text is not used: it too may echo the request.
  const answer = `${status} ${STATUS_CODES[status] ?? ''}`.trim();
  // A page can repeat a secret in more encodings than can be searched for.
  const log = carriesSecrets(action) ? null : run.log;
  run.log(`HTTP ${answer}`);

  try {
    if (status < 200 || status > 299) {
      if (log)
        await read(response, codingsOf(response), { log, limit: EXCERPT_BYTES }).catch(() => {});
      throw withAdvice(
        new Error(
          warning ? `${warning} The answer was ${answer}.` : `${origin} answered ${answer}.`,
        ),
        retryAfter(response, run.attempt),
      );
    }
    const codings = codingsToUndo(response, action.capture);
    await withCapture(action.capture, call, (sink) =>
      read(response, codings, { log: sink ? null : log, sink }).catch((error: unknown) => {
        const what =
          error instanceof ContentError
            ? error.message
            : `broke off: ${describeNetworkError(error)}`;
        throw new Error(`The response of ${origin} ${what}.`);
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
  codings: string[],
  { log, sink, limit = Infinity }: ReadOptions,
): Promise<void> {
  const isReadable = canDecode(codings);
  if (sink && !isReadable) {
    throw new ContentError('is compressed with something other than gzip, deflate or br');
  }
  const start: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of contentOf(response, isReadable ? codings : [])) {
      if (size < EXCERPT_BYTES) start.push(chunk.subarray(0, EXCERPT_BYTES - size));
      size += chunk.length;
      if (size > limit) break;
      if (sink) await write(sink, chunk);
    }
  } finally {
    const text = log && isReadable ? textOf(Buffer.concat(start), response).trim() : '';
    if (text !== '' && !text.includes('\0')) log?.(size > EXCERPT_BYTES ? `${text}…` : text);
  }
}

const write = (sink: Writable, chunk: Buffer) =>
  new Promise<void>((resolve, reject) => {
    sink.write(chunk, (error) => (error ? reject(error) : resolve()));
  });

const isGzipFile = (capture: Capture | null) => /\.t?gz$/i.test(capture?.path ?? '');

/** A part of a compressed response cannot be decoded, and a `.gz` file could be packed twice. */
function askingForGzip(action: UrlAction): UrlAction {
  const { headers, capture } = action;
  const isDecided = Object.keys(headers).some((name) => /^(accept-encoding|range)$/i.test(name));
  if (isDecided || isGzipFile(capture)) return action;
  return { ...action, headers: { ...headers, 'accept-encoding': 'gzip' } };
}

/** Servers often send a `.gz` file with the gzip coding, and saved under such a name it stays packed. */
function codingsToUndo(response: IncomingMessage, capture: Capture | null): string[] {
  const codings = codingsOf(response);
  const staysPacked = isGzipFile(capture) && codings[0]?.endsWith('gzip');
  return staysPacked ? codings.slice(1) : codings;
}
