import type { Cron } from '../index.js';
import type { Reply, Route, RouteRequest } from '../routes/route.js';
import { type PostedForm, readForm } from './access/posted-form.js';
import { TokenSigner } from './access/token-signer.js';
import { here, type Page, type PageContext } from './context.js';
import { HealthCache } from './health-cache.js';
import { HttpError, toHttpError } from './http-error.js';
import { languagesOf } from './language.js';
import { operationOf } from './operations/index.js';
import { Notices } from './operations/notices.js';
import { once } from './operations/once.js';
import type { AdminOptions } from './options.js';
import { PAGES } from './pages/index.js';
import { html, link } from './ui/html.js';
import { CONTENT_SECURITY_POLICY, layout } from './ui/layout.js';

const HEADERS = {
  'content-type': 'text/html; charset=utf-8',
  'content-security-policy': CONTENT_SECURITY_POLICY,
};
const EXPIRED = 'This form had expired, so nothing was changed.';
const STILL_HERE = 'What you typed is still here: check it, and send it again.';
const WEEK_SECONDS = 7 * 86_400;

const errorPage = ({ status }: HttpError): Page => ({
  title: status === 404 ? 'Not found' : 'That did not work',
  section: 'overview',
  body: html`<p><a href="${link('overview')}">Go to the overview</a></p>`,
});

/** The route for requests that have been admitted: it carries forms out, and shows pages. */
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

  /** Gives the link to redirect to. After a preview or a refusal, it fills in `context` instead. */
  async function carryOut(context: PageContext, { values, hasExpired }: PostedForm) {
    if (values.do === 'preview') {
      context.draft = values;
      return null;
    }
    const { run, notice, next, hasFields } = operationOf(values);
    const { target = '' } = values;
    try {
      if (hasExpired) {
        throw new HttpError(403, `${EXPIRED} ${hasFields ? STILL_HERE : 'Try again.'}`);
      }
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
        const location = await carryOut(context, posted);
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
      page = errorPage(failure);
    }
    return {
      status: failure?.status ?? 200,
      headers: { ...HEADERS, ...failure?.headers },
      body: layout(site, page, context, failure?.message).text,
    };
  };
}
