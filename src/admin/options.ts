export interface AdminOptions<Request> {
  /**
   * HTTP Basic authentication, with the user `admin`. A function is called at each request, and
   * nobody is admitted while it gives no password.
   */
  password?: string | ((request: Request) => string | undefined | Promise<string | undefined>);
  /** Only `true`, or a promise of it, admits. With `password` as well, both must agree. */
  authorize?: (request: Request) => unknown;
  /** Lets the page create and change commands, scripts, module paths and capture files. */
  allowCode?: boolean;
  /** The site's name, for the page's heading. */
  title?: string;
}
