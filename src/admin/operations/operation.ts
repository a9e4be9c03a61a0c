import type { FormValues, PageContext } from '../context.js';

/** The value of a button, which says what its form does. */
export type OperationName =
  | 'enable'
  | 'disable'
  | 'schedule'
  | 'edit'
  | 'reset'
  | 'remove'
  | 'runNow'
  | 'runAgain'
  | 'runSlot'
  | 'cancelRun'
  | 'stopRetrying'
  | 'retryFailed'
  | 'dismissFailed'
  | 'enqueue'
  | 'retryTask'
  | 'cancelTask'
  | 'retryTasks'
  | 'cancelTasks'
  | 'pause'
  | 'resume'
  | 'testAlert'
  | 'takeOverStore'
  | 'dismissStore';

/** What a button does. */
export interface Operation {
  /** `id` is the form's target. If it resolves to a string, those words replace `notice`. */
  run(context: PageContext, id: string, values: FormValues): Promise<unknown>;
  /** What the next page says. It may be empty. */
  notice: string;
  /** The link to go to, if not this page. A repeated form gets it too, though `run` is skipped. */
  next?(context: PageContext, id: string, values: FormValues): string;
  /** After a refusal, the page gets what was typed as its `draft`. */
  hasFields?: boolean;
}
