import { findJob, here, type Page, type PageContext } from '../context.js';
import { firstAction } from '../forms/action.js';
import { actionControls } from '../forms/action-controls.js';
import {
  controls,
  defaultsOf,
  JOB_FIELDS,
  SETTINGS_FIELDS,
  TASK_FIELDS,
} from '../forms/field-controls.js';
import { Form } from '../forms/form.js';
import { valuesShown, withheldControls } from '../forms/job.js';
import { scheduleControls } from '../forms/schedule-controls.js';
import { failedTaskId, replaceBox } from '../forms/task.js';
import { HttpError } from '../http-error.js';
import { hiddenInput, linkButton, postForm } from '../ui/buttons.js';
import { type Content, type Html, html, link } from '../ui/html.js';

const NEW_JOB = { ...defaultsOf(JOB_FIELDS), kind: 'daily', time: '03:00' };
const NEW_TASK = defaultsOf(TASK_FIELDS);
const OVERRIDES =
  "What you change here overrides the job's definition until you reset it. The rest goes on following the definition.";
const TOO_LONG = 'The saved value is too long to show here. Leave this empty to keep it.';

/** A form that fills a page. Its Cancel leads to `back`. */
export function editor(
  context: PageContext,
  content: Content,
  buttons: Content,
  back: string,
): Html {
  const bar = html`<div class="buttons">${buttons}${linkButton('Cancel', back)}</div>`;
  return postForm(context, [content, bar], html` class="editor"`);
}

const submitButton = (operation: string, label: string) =>
  html`<button class="primary" name="do" value="${operation}">${label}</button>`;

const previewButton = (context: PageContext) =>
  html`<button name="do" value="preview" formaction="${here(context)}#preview">Preview</button>`;

export async function editPage(context: PageContext): Promise<Page> {
  const id = context.query.get('id') ?? '';
  // The job may have ended or been removed while its form was open. It can be added again.
  if (context.draft?.does && !(await context.cron.job(id))) {
    return addPage({ ...context, draft: { name: id, ...context.draft } });
  }
  const job = await findJob(context, id);
  if (!job.canBeEdited) {
    throw new HttpError(403, `Job "${job.id}" cannot be edited: its definition forbids it.`);
  }
  const shown = valuesShown(context, job, context.draft);
  const form = new Form(context.draft ?? shown, context.refusal);
  const withheld = withheldControls(context, job);
  const about = SETTINGS_FIELDS.map((field) =>
    withheld.includes(field.name) ? { ...field, form: { ...field.form, hint: TOO_LONG } } : field,
  );
  const content = [
    hiddenInput('target', job.id),
    hiddenInput('shown', JSON.stringify(shown)),
    !job.madeAtRunTime && html`<p class="aside">${OVERRIDES}</p>`,
    form.group('About', controls(form, about, 'about')),
    job.madeAtRunTime && actionControls(context, form, job.action),
    await scheduleControls(context, form, { job, shown }),
    form.group('How it runs', controls(form, SETTINGS_FIELDS)),
  ];
  const buttons = [submitButton('edit', 'Save'), previewButton(context)];
  const body = editor(context, content, buttons, link('job', { id: job.id }));
  return { title: `Edit ${job.id}`, section: 'jobs', body, showsRefusal: form.showsRefusal };
}

export async function addPage(context: PageContext): Promise<Page> {
  const form = new Form(
    context.draft ?? { ...NEW_JOB, does: firstAction(context) },
    context.refusal,
  );
  const content = [
    form.group('About', controls(form, JOB_FIELDS, 'about')),
    actionControls(context, form),
    await scheduleControls(context, form),
    form.group('How it runs', controls(form, JOB_FIELDS)),
  ];
  const body = editor(
    context,
    content,
    [submitButton('schedule', 'Add job'), previewButton(context)],
    link('jobs'),
  );
  return { title: 'Add a job', section: 'jobs', body, showsRefusal: form.showsRefusal };
}

export async function submitPage(context: PageContext): Promise<Page> {
  const form = new Form(
    context.draft ?? { ...NEW_TASK, does: firstAction(context) },
    context.refusal,
  );
  const id = await failedTaskId(context, form.values);
  const hint = 'Its arguments are then gone, and it cannot be retried.';
  const content = [
    actionControls(context, form),
    form.group('About', [
      controls(form, TASK_FIELDS, 'about'),
      id &&
        form.boxes('failed', 'Failed task', [[replaceBox(id), `Replace the failed task "${id}"`]], {
          hint,
        }),
    ]),
    form.group('How it runs', controls(form, TASK_FIELDS)),
  ];
  const body = editor(context, content, submitButton('enqueue', 'Submit task'), link('queue'));
  return { title: 'Submit a task', section: 'queue', body, showsRefusal: form.showsRefusal };
}
