import type { OutgoingResponse } from '../../src/routes/route.js';
import type { Duration } from '../../src/schedule/types.js';

export interface PlatformOptions {
  /** The host's way to keep the process awake. Needed only if a handler's arguments hold none. */
  waitUntil?: (work: Promise<void>) => unknown;
  /** Claim nothing new after working for this long. Runs in progress go on. No limit by default. */
  budget?: Duration;
}

/** The part of Hono's context that the adapter uses. */
export interface HonoContext {
  req: { raw: Request; text(): Promise<string>; formData(): Promise<FormData> };
  res: Response;
  newResponse(body: Response['body'], init: Response): Response;
}

/** What may come first among a handler's arguments: SvelteKit and Astro wrap the request. */
export type RequestHolder = Request | { request: Request } | { event: { request: Request } };

/** What a handler's arguments tell of the request and of its host. */
export interface Platform {
  request: Request;
  waitUntil: PlatformOptions['waitUntil'];
  /** Under @hono/node-server, the response as Node has it. */
  outgoing: OutgoingResponse | undefined;
  /** Under `Deno.serve`, what tells when the response has been sent. */
  deno: DenoInfo | undefined;
  /**
   * The request as Node has it. Reading its socket's address changes the socket's hidden class, which
   * slows every later request of the server, so the middleware leaves it alone.
   */
  incoming: NodeRequest | undefined;
}

/** What a host or a framework may pass to a handler, or keep in what it passes. */
interface HostArgument {
  waitUntil?(work: Promise<void>): unknown;
  outgoing?: OutgoingResponse;
  incoming?: NodeRequest;
  /** Netlify's own argument, as hono/netlify and SvelteKit pass it on. */
  context?: HostArgument;
}

interface DenoInfo {
  /** Rejects if the visitor has left. */
  readonly completed: Promise<void>;
}

interface NodeRequest {
  socket?: { remoteAddress?: string };
}

/** SvelteKit's event, or Astro's context. */
interface FrameworkEvent {
  request: Request;
  platform?: HostArgument & { req?: NodeRequest };
  locals?: { netlify?: HostArgument };
}

export const isHono = (first: unknown): first is HonoContext =>
  (first as Partial<HonoContext> | undefined)?.req?.raw !== undefined;

export function platformOf([first, ...others]: unknown[]): Platform {
  const event = eventOf(first);
  const given = isHono(first) ? honoArguments(first) : others;
  const rest = [...given, event?.platform, event?.locals?.netlify] as (HostArgument | undefined)[];
  const hasWaitUntil = (argument?: HostArgument) => typeof argument?.waitUntil === 'function';
  const holder = rest.find(hasWaitUntil) ?? rest.map((one) => one?.context).find(hasWaitUntil);
  const node = rest.find((argument) => typeof argument?.outgoing?.once === 'function');
  return {
    request: isHono(first) ? first.req.raw : (event?.request ?? (first as Request)),
    waitUntil: holder?.waitUntil?.bind(holder),
    outgoing: node?.outgoing,
    deno: given.find(isDenoInfo),
    incoming: node?.incoming ?? event?.platform?.req,
  };
}

/** Its fields are not read here, since `completed` makes a promise that someone has to catch. */
function isDenoInfo(argument: unknown): argument is DenoInfo {
  const fields: object = Object(argument);
  return 'completed' in fields && 'remoteAddr' in fields;
}

function eventOf(first: unknown): FrameworkEvent | undefined {
  // Next throws when `request` is read from its own kind of Request.
  if (isHono(first) || typeof (first as Request).clone === 'function') return undefined;
  return (first as { event?: FrameworkEvent }).event ?? (first as FrameworkEvent);
}

/** The arguments that the server gave to `app.fetch`. */
function honoArguments(context: HonoContext & { env?: unknown; executionCtx?: unknown }) {
  try {
    return [context.env, context.executionCtx];
  } catch {
    // Hono throws when the host has no execution context.
    return [context.env];
  }
}
