// The question before Retry all and Cancel all. It has a page, so that its count is a fresh one.
import { counted } from '../../format.js';
import { button, empty } from '../components.js';
import type { Page, PageContext } from '../context.js';
import { html } from '../html.js';
import { countToActOn, queueLink, scopeInWords, taskFilterOf } from '../task-filter.js';
import { HttpError } from '../types.js';

const ACTS = {
  Retry: { operation: 'retryTasks', look: 'primary' },
  Cancel: { operation: 'cancelTasks', look: 'danger' },
} as const;

async function question(
  context: PageContext,
  verb: keyof typeof ACTS,
  effect: string,
): Promise<Page> {
  const filter = taskFilterOf(context);
  const count = await countToActOn(context, filter);
  const { operation, look } = ACTS[verb];
  const back = queueLink(filter);
  const noun = `${filter.state} task`;
  const scope = scopeInWords(filter);
  // After a refusal because more have come, the answer holds for any number.
  const isOpenEnded = context.refusal?.status === 409;
  const [label, agreed] = isOpenEnded
    ? ['all of them', '']
    : [counted(count, 'task'), { target: '', count: String(count) }];
  const body =
    count === 0
      ? empty(
          `No ${noun}s${scope} are left to ${verb.toLowerCase()}`,
          html`<a href="${back}">Back to the queue</a>`,
        )
      : html`<section class="card"><h2>${verb} ${counted(count, noun)}${scope}${isOpenEnded && ', and any that come meanwhile'}?</h2><p>${effect}</p><div class="buttons remedies">${button(context, operation, `Yes, ${verb.toLowerCase()} ${label}`, agreed, look)}<a class="button" href="${back}">No, go back</a></div></section>`;
  return { title: `${verb} all`, section: 'queue', body };
}

export function retryAllPage(context: PageContext): Promise<Page> {
  if (taskFilterOf(context).state !== 'failed') {
    throw new HttpError(400, 'Only failed tasks can be retried.');
  }
  return question(
    context,
    'Retry',
    'Each goes back into the queue, with the arguments that it has.',
  );
}

export function cancelAllPage(context: PageContext): Promise<Page> {
  const stop = taskFilterOf(context).state === 'running' ? 'told to stop, and ' : '';
  return question(
    context,
    'Cancel',
    `Each is ${stop}deleted with its arguments. This cannot be undone.`,
  );
}
