import type { Cron } from '../index.js';
import type { Reply, Route, RouteRequest } from '../routes/route.js';
import { here, type Page, type PageContext } from './context.js';
import { type PostedForm, readForm } from './form-body.js';
import { toHttpError } from './forms/refusal.js';
import { HealthCache } from './health-cache.js';
import { html } from './html.js';
import { languagesOf } from './language.js';
import { CONTENT_SECURITY_POLICY, layout } from './layout.js';
import { Notices } from './notices.js';
import { once } from './once.js';
import { operationOf } from './operations.js';
import { PAGES } from './pages/index.js';
import { TokenSigner } from './token-signer.js';
import { type AdminOptions, HttpError } from './types.js';

const HEADERS = {
  'content-type': 'text/html; charset=utf-8',
  'content-security-policy': CONTENT_SECURITY_POLICY,
};
const EXPIRED = 'This form had expired, so nothing was changed.';
const STILL_HERE = 'What you typed is still here: check it, and send it again.';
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

  /** Gives the link to go to, or else leaves in `context` what the page is to show. */
  async function answer(context: PageContext, { values, hasExpired }: PostedForm) {
    if (values.do === 'preview') {
      context.draft = values;
      return null;
    }
    const { run, notice, next, hasFields } = operationOf(values);
    const { target = '' } = values;
    try {
      if (hasExpired)
        throw new HttpError(403, `${EXPIRED} ${hasFields ? STILL_HERE : 'Try again.'}`);
      const words = await once(cron, values, notice, async () => {
        const result = await run(context, target, values);
        return typeof result === 'string' ? result : notice;
      });
      const location = next?.(context, target, values) ?? here(context);
      return words ? `${location}&done=${await notices.seal(words)}` : location;
    } catch (error) {
      context.refusal = toHttpError(error, 400);
      if (hasFields) context.draft = values;
      return null;
    } finally {
      health.clear();
    }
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
      if (posted) {
        const location = await answer(context, posted);
        if (location) return { status: 303, headers: { location }, body: '' };
        failure = context.refusal;
      } else if (request.method === 'GET') {
        context.notice = await notices.open(context.query.get('done'));
      }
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
