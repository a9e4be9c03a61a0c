import {
  createCron,
  PermanentError,
  RetryLater,
  type Run,
  type RunContext,
  type TaskDetails,
} from 'visitcron';
import { memoryStore, storeConformance, testSite } from 'visitcron/testing';
import { nextSlots } from 'visitcron/tools';
import { is } from './is.js';

interface Site {
  db: { count(): number };
}

class Tidy {
  execute({ args }: RunContext<{ days: number }>) {
    return args.days;
  }
}

const context: Site = { db: { count: () => 1 } };
const handlers = {
  mail: ({ args, context }: RunContext<{ to: string }, Site>) => args.to + context.db.count(),
  ping() {},
  Tidy,
  tidier: new Tidy(),
};

const cron = createCron({
  context,
  handlers,
  jobs: [{ id: 'count', schedule: '@hourly', run: (run) => is<Site>()(run.context) }],
});

createCron({ context, handlers: { inline: (run) => is<Site>()(run.context) } });
// @ts-expect-error the handler needs another context
createCron({ context: { db: 'text' }, handlers });
// @ts-expect-error no such option
createCron({ jbos: [] });
// @ts-expect-error no such policy
createCron({ jobs: [{ id: 'a', schedule: '@daily', handler: 'a', catchUp: 'some' }] });

export async function tasks() {
  type Enqueued = { id: string; added: boolean };
  is<Enqueued>()(await cron.enqueue({ handler: 'mail', args: { to: 'a' } }));
  is<Enqueued[]>()(await cron.enqueueMany([{ handler: 'mail', args: { to: 'a' } }]));
  // @ts-expect-error a wrong type among many
  await cron.enqueueMany([{ handler: 'mail', args: { to: 1 } }]);
  is<Run>()(await cron.enqueue({ handler: 'ping', wait: true }));
  await cron.enqueue({ handler: 'Tidy', args: { days: 3 } });
  await cron.enqueue({ script: 'ScriptQ.Echo(1)', args: [1] });
  // @ts-expect-error a wrong type
  await cron.enqueue({ handler: 'mail', args: { to: 1 } });
  // @ts-expect-error another handler's arguments
  await cron.enqueue({ handler: 'Tidy', args: { to: 'a' } });
  await cron.enqueue({ handler: 'tidier', args: { days: 3 } });
  // @ts-expect-error an instance's arguments are checked too
  await cron.enqueue({ handler: 'tidier', args: { days: '3' } });
  // @ts-expect-error missing arguments
  await cron.enqueue({ handler: 'mail' });
  // @ts-expect-error a wrong name
  await cron.enqueue({ handler: 'mial', args: { to: 'a' } });
  await cron.schedule({ run: (run) => is<Site>()(run.context), persist: false });
}

export async function queue() {
  createCron({ handlers, context, limits: { mail: { rate: '100/1h', concurrency: 2 } } });
  await cron.enqueue({ handler: 'ping', id: 'a', debounce: '5s', maxWait: '1m' });
  is<TaskDetails | null>()(await cron.task('a'));
  is<number>()(await cron.retryTasks());
  is<number>()(await cron.cancelTasks({ handler: 'mail', state: 'failed' }));
  // @ts-expect-error it needs a filter
  await cron.cancelTasks();
  return [new PermanentError('no such address'), new RetryLater('5m')];
}

cron.on('failed', (run) => is<Run>()(run));
cron.on('paused', (paused) => is<boolean>()(paused));
cron.on('problem', ({ level }) => is<'error' | 'warning'>()(level));
// @ts-expect-error a run is no text
cron.on('succeeded', (run: string) => run);

export async function kit() {
  const site = await testSite({ context, handlers }, { start: new Date() });
  is<Run[]>()(await site.advance('1h').visit());
  // @ts-expect-error the test's cron is typed like the site's
  await site.cron.enqueue({ handler: 'mail', args: { to: 1 } });
  storeConformance((_name, body) => body(), memoryStore);
  return nextSlots;
}
