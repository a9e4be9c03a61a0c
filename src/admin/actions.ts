import { isCode, refuseCode } from './forms/action.js';
import { readEdit, readNewJob } from './forms/job.js';
import { readTask } from './forms/task.js';
import { link } from './html.js';
import { here } from './parts.js';
import { Refused } from './types.js';
import { findJob, type Values, type Visit } from './visit.js';

interface Action {
  /** What the next page says. */
  done: string;
  /** It may give the page to go to. Otherwise the browser returns to the one that it was on. */
  act(visit: Visit, id: string, values: Values): Promise<unknown>;
}

const ACTIONS = {
  run: {
    done: 'The run was asked for. Its result appears in the history.',
    act: async ({ cron }, id) => void (await cron.runNow(id, { wait: false })),
  },
  cancelRun: { done: 'The run is being cancelled.', act: ({ cron }, id) => cron.cancelRun(id) },
  enable: { done: 'The job is enabled.', act: ({ cron }, id) => cron.enable(id) },
  disable: { done: 'The job is disabled.', act: ({ cron }, id) => cron.disable(id) },
  reset: {
    done: 'The job is as its definition says again.',
    async act(visit, id) {
      const job = await findJob(visit, id);
      // It would bring back an earlier command, script, module path or capture file.
      if (job.madeAtRunTime && isCode(job.action) && !visit.allowCode) throw refuseCode();
      await visit.cron.reset(id);
    },
  },
  remove: {
    done: 'The job was removed.',
    act: ({ cron }, id) => cron.remove(id).then(() => link('jobs')),
  },
  edit: {
    done: 'The job was saved.',
    async act(visit, id, values) {
      const job = await findJob(visit, id);
      const changes = readEdit(visit, job, values);
      // A locked job is asked anyway, for the reason that it gives.
      if (Object.keys(changes).length > 0 || !job.canBeEdited) await visit.cron.edit(id, changes);
      return link('job', { id });
    },
  },
  add: {
    done: 'The job was added.',
    async act(visit, _id, values) {
      const job = readNewJob(visit, values);
      // `schedule` would replace it without a word.
      if (job.id && (await visit.cron.job(job.id))) {
        throw new Refused(409, `There is already a job "${job.id}". Choose another name.`);
      }
      const { id } = await visit.cron.schedule(job);
      return link('job', { id });
    },
  },
  submit: {
    done: 'The task was submitted.',
    act: (visit, _id, values) =>
      visit.cron.enqueue(readTask(visit, values)).then(() => link('queue')),
  },
  retryTask: { done: 'The task is due now.', act: ({ cron }, id) => cron.retryTask(id) },
  cancelTask: { done: 'The task was cancelled.', act: ({ cron }, id) => cron.cancelTask(id) },
  pause: { done: '', act: ({ cron }) => cron.pause() },
  resume: { done: 'Jobs and tasks run again.', act: ({ cron }) => cron.resume() },
} satisfies Record<string, Action>;

export type ActionName = keyof typeof ACTIONS;

const actionNamed = (name: string): Action | undefined =>
  Object.hasOwn(ACTIONS, name) ? ACTIONS[name as ActionName] : undefined;

/** The address names the action only, so a link cannot put words on the page. */
export const noticeOf = ({ query }: Visit) => actionNamed(query.get('done') ?? '')?.done;

/** Does what a form asks, and gives the link to go to. */
export async function perform(visit: Visit, values: Values): Promise<string> {
  const action = actionNamed(values.do ?? '');
  if (!action) throw new Refused(400, 'The form does not say what to do.');
  const next = await action.act(visit, values.target ?? '', values);
  return `${typeof next === 'string' ? next : here(visit)}&done=${values.do}`;
}
