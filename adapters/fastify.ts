import * as routes from '../src/routes/index.js';
import { type AnyCron, gateOf, type OutgoingResponse } from '../src/routes/route.js';
import { type FastifyRequest, type Mountable, serve } from './serve/fastify.js';

export type { AdminOptions, BeaconOptions, StatusOptions } from '../src/routes/index.js';
export { beaconSnippet, type SnippetOptions } from '../src/routes/snippet.js';

interface Instance {
  addHook(name: 'onRequest', hook: Hook): unknown;
}

type Hook = (first: object, second: object, done: () => void) => void;

/** For `app.register` or `app.addHook('onRequest', ...)`: Fastify calls both with three arguments. */
export function middleware(cron: AnyCron): Hook {
  const gate = gateOf(cron, 'middleware');
  const visitcron: Hook = (first, reply, done) => {
    if ((first as Partial<Instance>).addHook !== undefined) {
      (first as Instance).addHook('onRequest', visitcron);
    } else if (gate.admits()) {
      // Through @fastify/middie, the reply is the bare response.
      gate.after((reply as { raw?: OutgoingResponse }).raw ?? (reply as OutgoingResponse), 'visit');
    }
    done();
  };
  // Without this, a plugin's hook would apply to no route but the plugin's own.
  return Object.assign(visitcron, { [Symbol.for('skip-override')]: true });
}

/** A route that triggers and says nothing: for pages that a CDN serves, and for uptime pingers. */
export function beacon(cron: AnyCron, options?: routes.BeaconOptions): Mountable<FastifyRequest> {
  return serve<FastifyRequest>(routes.createBeacon(cron, options));
}

/** A route for monitors, which answers 200 or 503. It is also a trigger. */
export function status<Request extends FastifyRequest = FastifyRequest>(
  cron: AnyCron,
  options?: routes.StatusOptions<Request>,
): Mountable<Request> {
  return serve(routes.createStatus(cron, options));
}

/** The admin page, under any path. It throws without `password` or `authorize`. */
export function admin<Request extends FastifyRequest = FastifyRequest>(
  cron: AnyCron,
  options: routes.AdminOptions<Request>,
): Mountable<Request> {
  return serve(routes.createAdmin(cron, options));
}
