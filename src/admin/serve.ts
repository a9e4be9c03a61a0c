import type { Cron } from '../index.js';
import type { Reply, Route, RouteRequest } from '../routes/route.js';
import { here, type Page, type PageContext } from './context.js';
import { readForm } from './form-body.js';
import { HealthCache } from './health-cache.js';
import { html } from './html.js';
import { languagesOf } from './language.js';
import { CONTENT_SECURITY_POLICY, layout } from './layout.js';
import { Notices } from './notices.js';
import { operationOf } from './operations.js';
import { PAGES } from './pages/index.js';
import { TokenSigner } from './token-signer.js';
import { type AdminOptions, HttpError } from './types.js';

const HEADERS = {
  'content-type': 'text/html; charset=utf-8',
  'content-security-policy': CONTENT_SECURITY_POLICY,
};
/** By the `code` of an error from the cron. */
const HTTP_STATUSES: Record<string, number> = {
  unknown: 404,
  locked: 403,
  conflict: 409,
  closed: 503,
};
const WEEK_SECONDS = 7 * 86_400;

/** Answers those who have been admitted. */
export function createServe(cron: Cron, options: AdminOptions<never>): Route {
  const { allowCode = false, title: site = 'visitcron', password = '' } = options;
  const formTokens = new TokenSigner(cron, `form ${password}`, WEEK_SECONDS);
  const notices = new Notices(cron);
  const health = new HealthCache(cron);

  async function contextOf(request: RouteRequest): Promise<PageContext> {
    const status = await health.status();
    // A store that can be read but not written still has pages worth seeing.
    const token = await formTokens.issue().catch(() => '');
    const query = new URLSearchParams(/\?[^#]*/.exec(request.url)?.[0]);
    const languages = languagesOf(request.header('accept-language'));
    return {
      cron,
      allowCode,
      health,
      status,
      token,
      query,
      languages,
      draft: null,
      notice: '',
      refusal: null,
    };
  }

  return async (request): Promise<Reply> => {
    let context: PageContext | null = null;
    let failure: HttpError | null = null;
    let page: Page;
    try {
      if (!['GET', 'HEAD', 'POST'].includes(request.method)) {
        throw new HttpError(405, 'Use GET or POST.', { allow: 'GET, HEAD, POST' });
      }
      const posted = request.method === 'POST' ? await readForm(request, formTokens) : null;
      context = await contextOf(request);
      if (posted?.do === 'preview') context.draft = posted;
      else if (posted) {
        const operation = operationOf(posted);
        const { target = '' } = posted;
        try {
          const result = await operation.run(context, target, posted);
          const words = typeof result === 'string' ? result : operation.notice;
          const next = operation.next?.(context, target, posted) ?? here(context);
          const location = words ? `${next}&done=${await notices.seal(words)}` : next;
          return { status: 303, headers: { location }, body: '' };
        } catch (error) {
          failure = toHttpError(error, 400);
          context.refusal = failure;
          if (operation.hasFields) context.draft = posted;
        } finally {
          health.clear();
        }
      } else context.notice = await notices.open(context.query.get('done'));
      const show = PAGES.get(context.query.get('page') ?? 'overview');
      if (!show) throw new HttpError(404, 'There is no such page.');
      page = await show(context);
    } catch (error) {
      failure ??= toHttpError(error, 503);
      const body = html`<p><a href="?page=overview">Go to the overview</a></p>`;
      const title = failure.status === 404 ? 'Not found' : 'That did not work';
      page = { title, section: 'overview', body };
    }
    return {
      status: failure?.status ?? 200,
      headers: { ...HEADERS, ...failure?.headers },
      body: layout(site, page, context, failure?.message).text,
    };
  };
}

function toHttpError(error: unknown, otherwise: number): HttpError {
  if (error instanceof HttpError) return error;
  const { code, syscall, message = String(error) } = Object(error);
  return new HttpError(HTTP_STATUSES[code] ?? (syscall ? 503 : otherwise), message);
}
