// The buttons that act on the whole site.

import { counted } from '../../format.js';
import { channelsInWords } from '../components/alerts.js';
import type { PageContext } from '../context.js';
import { HttpError } from '../http-error.js';
import type { Operation } from './operation.js';

export const SITE_OPERATIONS = {
  pause: { run: ({ cron }) => cron.pause(), notice: '' },
  resume: { run: ({ cron }) => cron.resume(), notice: 'The pause was ended.' },
  testAlert: { run: testAlert, notice: 'A test alert was asked for.' },
  takeOverStore: { run: takeOverStore, notice: 'The former store was taken over.' },
  dismissStore: {
    run: ({ cron }, id) => cron.dismissStore(id),
    notice: 'The former store is no longer reported. Its files stay as they are.',
  },
} satisfies Record<string, Operation>;

async function testAlert({ cron }: PageContext): Promise<string> {
  const results = await cron.testAlert();
  const sent = results.filter(({ ok }) => ok).map(({ channel }) => channel);
  const done = `A test alert was sent ${channelsInWords(sent)}. Check that it has arrived.`;
  if (sent.length === results.length) return done;
  const faults = results
    .filter(({ ok }) => !ok)
    .map(
      ({ channel, error }) =>
        `The test alert could not be sent ${channelsInWords([channel])} (${error}).`,
    );
  // The status is not 502, since a proxy may replace such a page with its own.
  throw new HttpError(424, [...faults, ...(sent.length > 0 ? [done] : [])].join(' '));
}

async function takeOverStore({ cron }: PageContext, folder: string): Promise<string> {
  const { jobs, tasks, runs } = await cron.takeOverStore(folder);
  return `The former store was taken over. It held ${counted(jobs, 'job')}, ${counted(tasks, 'task')} and ${counted(runs, 'run')}.`;
}
