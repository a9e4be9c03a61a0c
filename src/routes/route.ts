import type { AdminRequest, AdminResponse } from '../admin/types.js';
import type { Gate } from '../gate.js';
import type { Cron } from '../index.js';

/** Any cron, whatever the types of its context and handlers. */
export type AnyCron = Pick<Cron, 'gate' | 'health'>;

export interface RouteRequest<Native> extends AdminRequest<Native> {
  /** Triggers once the response has finished or was aborted. */
  triggerAfter(gate: Gate): void;
}

export type Reply = AdminResponse;

/** What each adapter turns into a handler of its framework. */
export type Route<Native> = (request: RouteRequest<Native>) => Reply | Promise<Reply>;

/** A cached answer would neither trigger nor be true. */
export const UNCACHEABLE = { 'cache-control': 'no-store', 'x-robots-tag': 'noindex' };

/** `types` gives what `typeof` may say of each option. */
export function checkRoute(
  route: string,
  cron: AnyCron,
  options: object,
  types: Record<string, string[]>,
): void {
  if (!cron?.gate) throw new TypeError(`${route} takes the result of createCron()`);
  if (typeof options !== 'object' || options === null) {
    throw new TypeError(`The options of ${route} must be an object`);
  }
  for (const [name, value] of Object.entries(options)) {
    const allowed = Object.hasOwn(types, name) ? types[name] : undefined;
    if (!allowed) {
      const { didYouMean } =
        require('../model/spelling.js') as typeof import('../model/spelling.js');
      const hint = didYouMean(name, Object.keys(types));
      throw new TypeError(`Unknown ${route} option "${name}".${hint}`);
    }
    if (value !== undefined && !allowed.includes(typeof value)) {
      throw new TypeError(`The ${route} option "${name}" must be a ${allowed.join(' or a ')}`);
    }
  }
}
