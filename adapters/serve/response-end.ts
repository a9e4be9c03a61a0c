import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import type { IncomingMessage } from 'node:http';
import { onResponseEnd } from '../../src/gate.js';
import type { Platform } from './platform.js';

/** A body that nobody has begun to read by now was dropped, as by an outer middleware. */
const UNREAD_MS = 2000;
/** They mark what `NextResponse.next()` and `rewrite()` give. */
const NEXT_HEADERS = ['x-middleware-next', 'x-middleware-rewrite'];
const RESPONSE_FINISHED = 'http.server.response.finish';

/** Gives what to send in place of a handler's response, which is undefined if the handler threw. */
export type Follow = (response: Response | undefined) => Response | undefined;

/** Calls `end`, perhaps more than once, when the response has been sent whole or was given up. */
export function watchResponse({ outgoing, deno, request }: Platform, end: () => void): Follow {
  if (outgoing) onResponseEnd(outgoing, end);
  else deno?.completed.then(end, end);
  if (outgoing || deno) return (response) => response;
  if (request.signal.aborted) end();
  else request.signal.addEventListener('abort', end, { once: true });
  return (response) => {
    const mayWrap = response && request.method !== 'HEAD' && !isCompletedByBun(request, response);
    if (mayWrap && response.body && !response.body.locked) {
      return new Response(watchBody(response.body, end), response);
    }
    const isPassedOn = NEXT_HEADERS.some((name) => response?.headers.has(name));
    if (isPassedOn) watchServer(request, end);
    else end();
    return response;
  };
}

/** Bun gives a text its default type, and cuts a range from a file, only if the body is untouched. */
function isCompletedByBun(request: Request, response: Response): boolean {
  if (process.versions.bun === undefined) return false;
  return request.headers.has('range') || !response.headers.has('content-type');
}

/** Next renders the page after its proxy has answered, and only Node's server sees that end. */
function watchServer({ url }: Request, end: () => void): void {
  const { pathname } = new URL(url);
  const stop = () => {
    clearTimeout(timer);
    unsubscribe(RESPONSE_FINISHED, finished);
    end();
  };
  const finished = (message: unknown) => {
    if ((message as { request: IncomingMessage }).request.url?.split('?')[0] === pathname) stop();
  };
  const timer = setTimeout(stop, UNREAD_MS).unref();
  subscribe(RESPONSE_FINISHED, finished);
}

/** A `Response` has no event for its end, so only its body can tell. */
function watchBody(body: ReadableStream<Uint8Array>, end: () => void): ReadableStream<Uint8Array> {
  const reader = body.getReader();
  const unread = setTimeout(end, UNREAD_MS).unref();
  const pull = async (controller: ReadableStreamDefaultController<Uint8Array>) => {
    clearTimeout(unread);
    const { done, value } = await reader.read().catch((error) => {
      end();
      throw error;
    });
    if (!done) return controller.enqueue(value);
    end();
    controller.close();
  };
  const cancel = (reason: unknown) => {
    end();
    return reader.cancel(reason);
  };
  // With no buffer, a chunk is read only when the server asks for it.
  return new ReadableStream({ pull, cancel }, { highWaterMark: 0 });
}
