import type { Platform } from './platform.js';

/** A body that nobody has begun to read by now was dropped, as by an outer middleware. */
const UNREAD_MS = 2000;

/** Finds out when a response has been sent whole, or was given up. */
export class ResponseEnd {
  readonly reached: Promise<void>;
  private reach!: () => void;

  constructor(private readonly platform: Platform) {
    const { outgoing, request } = platform;
    this.reached = new Promise((resolve) => {
      this.reach = () => resolve();
    });
    if (outgoing) {
      outgoing.once('finish', this.reach);
      outgoing.once('close', this.reach);
      if (outgoing.destroyed || outgoing.writableFinished) this.reach();
    } else if (request.signal.aborted) this.reach();
    else request.signal.addEventListener('abort', this.reach, { once: true });
  }

  /** Gives what to send in place of `response`, which is undefined if the handler threw. */
  follow<Sent extends Response | undefined>(response: Sent): Sent | Response {
    const { outgoing, request } = this.platform;
    if (outgoing) return response;
    if (!response?.body || response.body.locked || request.method === 'HEAD') {
      this.reach();
      return response;
    }
    return new Response(this.watchBody(response.body), response);
  }

  /** A `Response` has no event for its end, so only its body can tell. */
  private watchBody(body: ReadableStream<Uint8Array>): ReadableStream<Uint8Array> {
    const reader = body.getReader();
    const unread = setTimeout(this.reach, UNREAD_MS).unref();
    const pull = async (controller: ReadableStreamDefaultController<Uint8Array>) => {
      clearTimeout(unread);
      const { done, value } = await reader.read().catch((error) => {
        this.reach();
        throw error;
      });
      if (!done) return controller.enqueue(value);
      this.reach();
      controller.close();
    };
    const cancel = (reason: unknown) => {
      this.reach();
      return reader.cancel(reason);
    };
    // With no buffer, a chunk is read only when the server asks for it.
    return new ReadableStream({ pull, cancel }, { highWaterMark: 0 });
  }
}
