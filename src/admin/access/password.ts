import type { Cron } from '../../index.js';
import type { RouteRequest } from '../../routes/route.js';
import { HttpError } from '../http-error.js';
import { isSame } from './digest.js';
import { Throttle } from './throttle.js';
import { TokenSigner } from './token-signer.js';

const COOKIE = /(?:^|;\s*)visitcron-browser=([\w.-]+)/;
const YEAR_SECONDS = 365 * 86_400;
const CHALLENGE = { 'www-authenticate': 'Basic realm="visitcron", charset="UTF-8"' };

/**
 * HTTP Basic authentication. Wrong passwords are limited for each address and for all together.
 * Strangers may share the owner's address, so a browser that has signed in before gets a cookie,
 * which admits nobody but has a limit of its own.
 */
export class Password {
  private readonly each = new Throttle(10, 30_000);
  private readonly all = new Throttle(100, 3000);

  constructor(private readonly cron: Cron) {}

  /** Rejects with a refusal, or gives the headers that the response should have. */
  async check(request: RouteRequest, password: string): Promise<Record<string, string>> {
    const browsers = new TokenSigner(this.cron, `browser ${password}`, YEAR_SECONDS);
    const given = /^basic +(\S+)/i.exec(request.header('authorization') ?? '')?.[1];
    if (given === undefined) throw new HttpError(401, 'Sign in as the user "admin".', CHALLENGE);
    const cookie = COOKIE.exec(request.header('cookie') ?? '')?.[1] ?? '';
    const isKnown = await browsers.accepts(cookie).catch(() => false);

    // No await may come between the limit and the count, or parallel guesses would all pass.
    const key = isKnown ? cookie : request.client.slice(0, 64);
    const wait = Math.ceil(Math.max(this.each.wait(key), isKnown ? 0 : this.all.wait('')) / 1000);
    if (wait > 0) {
      const message = `There were too many wrong passwords. Try again in ${wait} seconds.`;
      throw new HttpError(429, message, { 'retry-after': String(wait) });
    }
    if (
      !isSame(Buffer.from(given, 'base64').toString().normalize(), `admin:${password}`.normalize())
    ) {
      this.each.fail(key);
      if (!isKnown) this.all.fail('');
      throw new HttpError(401, 'The password is wrong, or the user is not "admin".', CHALLENGE);
    }

    // A fault of the store is for the page to report.
    const issued = isKnown ? null : await browsers.issue().catch(() => null);
    if (issued === null) return {};
    return {
      'set-cookie': `visitcron-browser=${issued}; Max-Age=${YEAR_SECONDS}; HttpOnly; SameSite=Lax`,
    };
  }
}
