import type { AdminRequest, AdminResponse } from '../admin/types.js';
import type { Gate } from '../gate.js';
import type { Cron } from '../index.js';

/** Any cron, whatever the types of its context and handlers. */
export type AnyCron = Pick<Cron, 'gate' | 'health'>;

/** The part of node:http's `ServerResponse` that tells when it has ended. */
export type NodeResponse = Parameters<Gate['after']>[0];

export interface RouteRequest<Native> extends AdminRequest<Native> {
  /** Triggers once the response has finished or was aborted. */
  triggerAfter(gate: Gate): void;
}

export type Reply = AdminResponse;

/** What each adapter turns into a handler of its framework. */
export type Route<Native> = (request: RouteRequest<Native>) => Reply | Promise<Reply>;

/** A cached answer would neither trigger nor be true. */
export const UNCACHEABLE = { 'cache-control': 'no-store', 'x-robots-tag': 'noindex' };
