import type { FormValues, PageContext } from './context.js';

/** What a button does. Its name in a table of operations is the button's value. */
export interface Operation {
  /** `id` is the form's target. If it resolves to a string, those words replace `notice`. */
  run(context: PageContext, id: string, values: FormValues): Promise<unknown>;
  /** What the next page says. It may be empty. */
  notice: string;
  /** The link to go to, if not this page. A form that is sent twice gets it without `run`. */
  next?(context: PageContext, id: string, values: FormValues): string;
  /** After a refusal, the page gets what was typed as its `draft`. */
  hasFields?: boolean;
}
