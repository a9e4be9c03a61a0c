import { button } from '../components.js';
import { findJob, type Page, type PageContext } from '../context.js';
import { html, link } from '../html.js';

export async function resetPage(context: PageContext): Promise<Page> {
  const { id } = await findJob(context, context.query.get('id'));
  const body = html`<p>This drops every change that was made to the job's definition.</p><div class="buttons">${button(context, 'reset', 'Yes, reset', id, 'danger')}<a class="button" href="${link('job', { id })}">Cancel</a></div>`;
  return { title: `Reset ${id}`, section: 'jobs', body };
}
