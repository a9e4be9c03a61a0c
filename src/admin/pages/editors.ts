import { firstAction } from '../forms/action.js';
import { actionFields } from '../forms/action-fields.js';
import { Fields } from '../forms/fields.js';
import { NEW_JOB, valuesOfJob, valuesShown } from '../forms/job.js';
import { catchUpFields, POLICY_DEFAULTS, policyFields } from '../forms/policy.js';
import { scheduleFields } from '../forms/schedule-fields.js';
import { type Content, html, link } from '../html.js';
import { here, hidden } from '../parts.js';
import { Refused } from '../types.js';
import { findJob, type Page, type Visit } from '../visit.js';

const form = (visit: Visit, content: Content, buttons: Content, back: string) =>
  html`<form class="editor" method="post" action="${here(visit)}">${hidden('token', visit.token)}${content}<div class="buttons">${buttons}<a class="button" href="${back}">Cancel</a></div></form>`;

const submit = (action: string, label: string) =>
  html`<button class="primary" name="do" value="${action}">${label}</button>`;

const preview = (visit: Visit) =>
  html`<button name="do" value="preview" formaction="${here(visit)}#preview">Preview</button>`;

export async function editPage(visit: Visit): Promise<Page> {
  const job = await findJob(visit, visit.query.get('id'));
  if (!job.canBeEdited) {
    throw new Refused(403, `Job "${job.id}" cannot be edited: its definition forbids it.`);
  }
  const shown = visit.draft ? valuesShown(visit, job, visit.draft) : valuesOfJob(visit, job);
  const fields = new Fields(visit.draft ?? shown);
  const content = html`${hidden('target', job.id)}${hidden('shown', JSON.stringify(shown))}
${!job.madeAtRunTime && html`<p class="aside">What you change here overrides the job's definition until you reset it. The rest goes on following the definition.</p>`}
${fields.group('About', fields.text('description', 'Description', { wide: true }))}
${job.madeAtRunTime && actionFields(visit, fields, job.action)}
${await scheduleFields(visit, fields, { job, shown })}
${fields.group('How it runs', [catchUpFields(fields), policyFields(fields)])}`;
  const buttons = [submit('edit', 'Save'), preview(visit)];
  const body = form(visit, content, buttons, link('job', { id: job.id }));
  return { title: `Edit ${job.id}`, section: 'jobs', body };
}

export async function addPage(visit: Visit): Promise<Page> {
  const fields = new Fields(visit.draft ?? { ...NEW_JOB, does: firstAction(visit) });
  const content = html`${fields.group('About', [
    fields.text('name', 'Name', { hint: 'Optional.' }),
    fields.text('description', 'Description'),
  ])}
${actionFields(visit, fields)}
${await scheduleFields(visit, fields)}
${fields.group('How it runs', [catchUpFields(fields), policyFields(fields)])}`;
  const body = form(visit, content, [submit('add', 'Add job'), preview(visit)], link('jobs'));
  return { title: 'Add a job', section: 'jobs', body };
}

export async function submitPage(visit: Visit): Promise<Page> {
  const fields = new Fields(visit.draft ?? { ...POLICY_DEFAULTS, does: firstAction(visit) });
  const content = html`${actionFields(visit, fields)}
${fields.group('About', [
  fields.text('description', 'Description', { wide: true }),
  fields.area('args', 'Arguments', { hint: 'As JSON.', example: '{"order": 1042}' }),
  fields.text('name', 'Id', { hint: 'An id that is in the queue is not added twice.' }),
  fields.text('group', 'Group', { hint: 'Tasks of a group run one at a time.' }),
  fields.text('delay', 'Wait first', { example: 'Such as 10m or 2h' }),
])}
${fields.group('How it runs', policyFields(fields))}`;
  const body = form(visit, content, submit('submit', 'Submit task'), link('queue'));
  return { title: 'Submit a task', section: 'queue', body };
}
