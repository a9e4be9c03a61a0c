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

/** By the `code` of an error from the cron. */
const HTTP_STATUSES: Record<string, number> = {
  unknown: 404,
  locked: 403,
  conflict: 409,
  closed: 503,
};

/** `otherwise` is the status of an error that has no known code and is not from the system. */
export function toHttpError(error: unknown, otherwise: number): HttpError {
  if (error instanceof HttpError) return error;
  const { code, syscall, message = String(error) } = Object(error);
  return new HttpError(HTTP_STATUSES[code] ?? (syscall ? 503 : otherwise), message);
}
