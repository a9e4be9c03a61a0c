export interface AdminOptions<Request> {
  /** HTTP Basic authentication, with the user `admin`. */
  password?: string;
  /** Only `true`, or a promise of it, admits. With `password` as well, both must agree. */
  authorize?: (request: Request) => unknown;
  /** Lets the page create and change commands, scripts, module paths and capture files. */
  allowCode?: boolean;
  /** The site's name, for the page's heading. */
  title?: string;
}

export interface AdminRequest<Request> {
  /** What `authorize` gets. */
  native: Request;
  method: string;
  /** The path and query as the browser sent them. Only the query is read. */
  url: string;
  /** Asked for in lower case. */
  header(name: string): string | undefined;
  /** The peer's address, for rate limits only. It may be empty, or the same for everyone. */
  client: string;
  /** The form as text, or the fields that a body parser made of it. Null if over `limit` bytes. */
  body(limit: number): Promise<string | Record<string, unknown> | null>;
}

export interface AdminResponse {
  status: number;
  headers: Record<string, string>;
  body: string;
}

/** A request that is turned down, with words for the person who made it. */
export class HttpError extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly headers: Record<string, string> = {},
  ) {
    super(message);
  }
}
