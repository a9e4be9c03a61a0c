// The question before Retry all and Cancel all. It has a page, so that its count is a fresh one.

import { counted } from '../../format.js';
import { effectOfCancel } from '../components/task.js';
import type { Page, PageContext } from '../context.js';
import {
  checkRetryable,
  countToActOn,
  queueLink,
  scopeInWords,
  taskFilterOf,
} from '../task-filter.js';
import { button, linkButton } from '../ui/buttons.js';
import { emptyState } from '../ui/elements.js';
import { html } from '../ui/html.js';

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
  const page = { title: `${verb} all`, section: 'queue' } as const;
  if (count === 0) {
    const title = `No ${noun}s${scope} are left to ${verb.toLowerCase()}`;
    return { ...page, body: emptyState(title, html`<a href="${back}">Back to the queue</a>`) };
  }
  const body = html`<section class="card">
    <h2>${verb} ${counted(count, noun)}${scope}${isOpenEnded && ', and any that come meanwhile'}?</h2>
    <p>${effect}</p>
    <div class="buttons remedies">
      ${button(context, operation, `Yes, ${verb.toLowerCase()} ${label}`, agreed, look)}
      ${linkButton('No, go back', back)}
    </div>
  </section>`;
  return { ...page, body };
}

export function retryAllPage(context: PageContext): Promise<Page> {
  checkRetryable(taskFilterOf(context));
  return question(
    context,
    'Retry',
    'Each goes back into the queue, with the arguments that it has.',
  );
}

export function cancelAllPage(context: PageContext): Promise<Page> {
  return question(context, 'Cancel', `Each is ${effectOfCancel(taskFilterOf(context).state)}`);
}
