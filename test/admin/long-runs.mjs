import { once } from 'node:events';
import { latch, scratchSite } from '../support/site.mjs';

export const MARKUP = '<img src=x onerror=alert(1)>';

async function newsletter({ step, sleep, progress }) {
  await step(MARKUP, () => 'html');
  await step('send', () => progress(1200, 1200));
  await sleep('bounces', '2d');
  await step('report', () => {});
}

/** A site on which the job "newsletter" and the task "welcome" sleep, and "import" is running. */
export async function longRuns(t, site = scratchSite(t)) {
  const [begun, goOn] = [latch(), latch()];
  const running = async ({ step, progress, signal }) => {
    for (let part = 1; part <= 22; part++) await step(`download part ${part}`, () => {});
    await step('rows', async ({ checkpoint }) => {
      progress(290, 1000);
      await checkpoint(289);
      begun.resolve();
      await Promise.race([goOn, once(signal, 'abort')]);
      await checkpoint(290);
    });
  };
  const jobs = [
    { id: 'import', schedule: '0 3 * * *', run: running },
    { id: 'newsletter', schedule: '0 * * * *', catchUp: 'all', run: newsletter },
  ];
  const cron = site.start({ jobs, handlers: { newsletter } });
  await cron.ready();
  await cron.enqueue({ id: 'welcome', handler: 'newsletter', description: 'Welcome mails' });
  await site.runAt('13:00', cron);
  await cron.runNow('import', { wait: false });
  await begun;
  return { site, cron, goOn };
}
