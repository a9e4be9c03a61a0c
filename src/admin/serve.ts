import type { Cron } from '../index.js';
import { perform } from './actions.js';
import { Checkup } from './checkup.js';
import { Clock } from './clock.js';
import { html } from './html.js';
import { languagesOf } from './language.js';
import { layout, POLICY } from './layout.js';
import { addPage, editPage, submitPage } from './pages/editors.js';
import { historyPage, runPage } from './pages/history.js';
import { jobPage } from './pages/job.js';
import { jobsPage } from './pages/jobs.js';
import { overviewPage } from './pages/overview.js';
import { problemsPage } from './pages/problems.js';
import { queuePage } from './pages/queue.js';
import { readPosted } from './posted.js';
import { Seal } from './seal.js';
import { type AdminOptions, type AdminRequest, type AdminResponse, Refused } from './types.js';
import type { Page, Visit } from './visit.js';

const PAGES = new Map<string, (visit: Visit) => Promise<Page>>([
  ['overview', overviewPage],
  ['problems', problemsPage],
  ['jobs', jobsPage],
  ['job', jobPage],
  ['edit', editPage],
  ['add', addPage],
  ['history', historyPage],
  ['run', runPage],
  ['queue', queuePage],
  ['submit', submitPage],
]);
const HEADERS = { 'content-type': 'text/html; charset=utf-8', 'content-security-policy': POLICY };
const REFUSALS: Record<string, number> = { unknown: 404, locked: 403, conflict: 409, closed: 503 };
const WEEK_SECONDS = 7 * 86_400;

/** Answers those who have been admitted. */
export function createServe<Request>(cron: Cron, options: AdminOptions<Request>) {
  const { allowCode = false, title = 'visitcron', password = '' } = options;
  const forms = new Seal(cron, `form ${password}`, WEEK_SECONDS);
  const checkup = new Checkup(cron);

  async function open(request: AdminRequest<Request>): Promise<Visit> {
    // A store that can be read but not written still has pages worth seeing.
    const [status, token] = await Promise.all([checkup.status(), forms.issue().catch(() => '')]);
    return {
      cron,
      allowCode,
      checkup,
      status,
      token,
      query: new URLSearchParams(/\?[^#]*/.exec(request.url)?.[0]),
      clock: new Clock(status.now, status.timezone),
      languages: languagesOf(request.header('accept-language')),
      draft: null,
    };
  }

  return async (request: AdminRequest<Request>): Promise<AdminResponse> => {
    let visit: Visit | null = null;
    let failure: Refused | null = null;
    let page: Page;
    try {
      if (!['GET', 'HEAD', 'POST'].includes(request.method)) {
        throw new Refused(405, 'Use GET or POST.', { allow: 'GET, HEAD, POST' });
      }
      const posted = request.method === 'POST' ? await readPosted(request, forms) : null;
      visit = await open(request);
      if (posted && posted.do !== 'preview') {
        try {
          return { status: 303, headers: { location: await perform(visit, posted) }, body: '' };
        } catch (error) {
          failure = refusalOf(error, 400);
        } finally {
          checkup.forget();
        }
      }
      if (posted && ['preview', 'edit', 'add', 'submit'].includes(posted.do ?? '')) {
        visit.draft = posted;
      }
      const show = PAGES.get(visit.query.get('page') ?? 'overview');
      if (!show) throw new Refused(404, 'There is no such page.');
      page = await show(visit);
    } catch (error) {
      failure ??= refusalOf(error, 503);
      page = {
        title: failure.status === 404 ? 'Not found' : 'That did not work',
        section: 'overview',
        body: html`<p><a href="?page=overview">Go to the overview</a></p>`,
      };
    }
    return {
      status: failure?.status ?? 200,
      headers: { ...HEADERS, ...failure?.headers },
      body: layout(title, page, visit, failure?.message).text,
    };
  };
}

function refusalOf(error: unknown, otherwise: number): Refused {
  if (error instanceof Refused) return error;
  const { code, syscall, message = String(error) } = Object(error);
  return new Refused(REFUSALS[code] ?? (syscall ? 503 : otherwise), message);
}
