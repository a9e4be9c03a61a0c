// Parses job documents without holding up the site: the XML parser cannot pause, so all but small
// documents go to a worker thread, one at a time.
import { once } from 'node:events';
import type { Worker } from 'node:worker_threads';
import { isOutOfMemory, startThread } from '../definitions/xml.js';
import { yieldToRequests } from '../definitions/yield-to-requests.js';
import {
  type ParsedDocument,
  type ParseRequest,
  parseDocument,
  refused,
} from './parse-document.js';

const MAX_BYTES_IN_PLACE = 32 * 1024;
/** Starting a thread costs more than most documents do, so it is kept for the next. */
const IDLE_MS = 1000;

let thread: Worker | undefined;
let idleTimer: NodeJS.Timeout | undefined;
let lastTurn: Promise<unknown> = Promise.resolve();

export async function parse(bytes: Uint8Array, request: ParseRequest): Promise<ParsedDocument> {
  if (bytes.length > MAX_BYTES_IN_PLACE) {
    const turn = lastTurn.then(() => parseInThread(bytes, request));
    lastTurn = turn.then(() => {});
    const parsed = await turn;
    if (parsed) return parsed;
  }
  await yieldToRequests();
  // A part of a string keeps the whole in memory, so an id would keep its document. A copy does not.
  return structuredClone(parseDocument(bytes, request));
}

/** Undefined if no thread starts: a host can limit threads, and a bundler leaves out their file. */
async function parseInThread(
  bytes: Uint8Array,
  request: ParseRequest,
): Promise<ParsedDocument | undefined> {
  clearTimeout(idleTimer);
  try {
    thread ??= startThread('document-thread.js').on('error', () => {});
    thread.ref();
    thread.postMessage([bytes, request]);
    const [parsed] = await once(thread, 'message');
    thread.unref();
    idleTimer = setTimeout(endThread, IDLE_MS).unref();
    return parsed;
  } catch (error) {
    endThread();
    if (!isOutOfMemory(error)) return undefined;
    return refused(
      request.file,
      'It takes too much memory to read. Give it fewer elements, or the site a larger heap.',
    );
  }
}

function endThread(): void {
  void thread?.terminate();
  thread = undefined;
}
