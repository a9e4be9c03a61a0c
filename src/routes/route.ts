import type { Gate } from '../gate.js';
import type { Cron } from '../index.js';

export type { OutgoingResponse } from '../gate.js';

/** Any cron, whatever the types of its context and handlers. */
export type AnyCron = Pick<Cron, 'gate' | 'health'>;

/** A form as text, or the fields that a body parser made of it. Null if it is over the limit. */
export type Body = string | Record<string, unknown> | null;

export interface RouteRequest<Native = unknown> {
  /** The framework's own request, which `authorize` and `details` get. */
  native: Native;
  method: string;
  /** The path and query as the browser sent them. Only the query is read. */
  url: string;
  /** Asked for in lower case. */
  header(name: string): string | undefined;
  /** The peer's address, for rate limits only. It may be empty, or the same for everyone. */
  client: string;
  body(maxBytes: number): Promise<Body>;
  /** Triggers once the response has finished or was aborted. */
  triggerAfter(gate: Gate): void;
}

export interface Reply {
  status: number;
  headers: Record<string, string>;
  body: string;
}

/** What each adapter turns into a handler of its framework. */
export type Route<Native = unknown> = (request: RouteRequest<Native>) => Reply | Promise<Reply>;

/** A cached answer would neither trigger nor be true. */
export const UNCACHEABLE = { 'cache-control': 'no-store', 'x-robots-tag': 'noindex' };

/** Throws if `caller`, a function of an adapter, was given something other than a cron. */
export function gateOf(cron: AnyCron, caller: string): Gate {
  if (!cron?.gate) throw new TypeError(`${caller} takes the result of createCron()`);
  return cron.gate;
}
