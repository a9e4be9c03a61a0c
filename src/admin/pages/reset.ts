import { isDeepStrictEqual } from 'node:util';
import type { JobDetails } from '../../index.js';
import { fingerprint } from '../access/digest.js';
import { findJob, type Page, type PageContext } from '../context.js';
import { codeRefusal } from '../forms/action.js';
import { resetChanges, resetsCode } from '../forms/reset-changes.js';
import { hasSlotToCome, startsAtOnce } from '../forms/schedule-checks.js';
import { hiddenInput } from '../ui/buttons.js';
import { clip } from '../ui/elements.js';
import { type Content, html, link } from '../ui/html.js';
import { table } from '../ui/table.js';
import { editor } from './editors.js';

/** What follows from the reset, beyond the settings themselves. */
function consequences({ status }: PageContext, job: JobDetails): Content {
  if (!job.declared) return null;
  const { schedule, timezone } = job.declared;
  const enabled = job.declared.enabled && !job.switchedOff;
  const isRescheduled = !isDeepStrictEqual(schedule, job.schedule);
  const hasEnded = typeof schedule !== 'string' && !hasSlotToCome(schedule, timezone, status.now);
  const runsAtOnce = enabled && !status.paused && startsAtOnce(schedule, timezone, status.now);
  const words = [
    enabled && !job.enabled && 'The job is disabled now. A reset enables it.',
    !enabled && job.enabled && 'The job is enabled now. A reset disables it.',
    isRescheduled && runsAtOnce && 'It runs once when it is reset.',
    isRescheduled && hasEnded && 'That schedule has no slot left.',
  ].filter(Boolean);
  return words.length > 0 && html`<div class="notice warn"><p>${words.join(' ')}</p></div>`;
}

export async function resetPage(context: PageContext): Promise<Page> {
  const job = await findJob(context, context.query.get('id') ?? '');
  const { id } = job;
  const back = link('job', { id });
  const page = { title: `Reset ${id}`, section: 'jobs' } as const;
  if (!job.declared) {
    const body = html`<p>There is nothing to reset: <a href="${back}">the job</a> is as its definition says.</p>`;
    return { ...page, body };
  }
  const changes = resetChanges(job);
  const rows = changes.map((row) => ({ key: row[0], cells: row.map((text) => clip(text, 500)) }));
  const isLocked = resetsCode(job) && !context.allowCode;
  const content = [
    hiddenInput('target', id),
    hiddenInput('changes', fingerprint(changes)),
    html`<p>
      A reset drops every change that was made to this job. It cannot be undone.
      ${job.madeAtRunTime && ' Secrets that were forgotten or replaced do not come back.'}
    </p>`,
    table('What will change', ['Setting', 'Now', 'After the reset'], rows),
    consequences(context, job),
    isLocked && html`<p class="error">${codeRefusal().message}</p>`,
  ];
  const yes = html`<button class="danger" name="do" value="reset" aria-label="Yes, reset ${id}">Yes, reset</button>`;
  return { ...page, body: editor(context, content, !isLocked && yes, back) };
}
