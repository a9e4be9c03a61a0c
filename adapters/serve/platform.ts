import type { NodeResponse } from '../../src/routes/route.js';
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

/** What a handler's arguments tell of the request and of its host. */
export interface Platform {
  request: Request;
  waitUntil: PlatformOptions['waitUntil'];
  /** Under @hono/node-server, the response as Node has it. */
  outgoing: NodeResponse | undefined;
  /** The peer's address, or empty. */
  client: string;
}

/** What a host may pass to a handler after the request. */
interface HostArgument {
  waitUntil?(work: Promise<void>): unknown;
  outgoing?: NodeResponse;
  incoming?: { socket?: { remoteAddress?: string } };
}

export const isHono = (first: unknown): first is HonoContext =>
  (first as Partial<HonoContext> | undefined)?.req?.raw !== undefined;

export function platformOf([first, ...others]: unknown[]): Platform {
  const rest = (isHono(first) ? honoArguments(first) : others) as (HostArgument | undefined)[];
  const holder = rest.find((argument) => typeof argument?.waitUntil === 'function');
  const node = rest.find((argument) => typeof argument?.outgoing?.once === 'function');
  return {
    request: isHono(first) ? first.req.raw : (first as Request),
    waitUntil: holder?.waitUntil?.bind(holder),
    outgoing: node?.outgoing,
    client: node?.incoming?.socket?.remoteAddress ?? '',
  };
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
