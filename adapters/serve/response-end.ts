import type { Platform } from './platform.js';

/** A body that nobody has begun to read by now was dropped, as by an outer middleware. */
const UNREAD_MS = 2000;

/** Gives what to send in place of a handler's response, which is undefined if the handler threw. */
export type Follow = (response: Response | undefined) => Response | undefined;

/** Calls `end`, perhaps more than once, when the response has been sent whole or was given up. */
export function watchResponse({ outgoing, request }: Platform, end: () => void): Follow {
  if (outgoing) {
    outgoing.once('finish', end);
    outgoing.once('close', end);
    if (outgoing.destroyed || outgoing.writableFinished) end();
    return (response) => response;
  }
  if (request.signal.aborted) end();
  else request.signal.addEventListener('abort', end, { once: true });
  return (response) => {
    if (response?.body && !response.body.locked && request.method !== 'HEAD') {
      return new Response(watchBody(response.body, end), response);
    }
    end();
    return response;
  };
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
