// Where alerts go, and the test that shows whether they arrive.
import { listed } from '../format.js';
import type { AlertChannel } from '../index.js';
import { button } from './components.js';
import type { PageContext } from './context.js';
import { type Html, html } from './html.js';
import { HttpError } from './types.js';

const CHANNELS: Record<AlertChannel, string> = {
  email: 'by email',
  url: 'to a URL',
  handler: 'to a handler',
};

const inWords = (channels: AlertChannel[]) => listed(channels.map((channel) => CHANNELS[channel]));

export function alertCard(context: PageContext): Html {
  const { alerts } = context.status;
  const words =
    alerts.length > 0
      ? `When an error begins or ends, an alert goes ${inWords(alerts)}.`
      : html`No alert is sent when something goes wrong. The <code>alerts</code> option says where to send one.`;
  return html`<section class="card heading"><div><h2>Alerts</h2><p>${words}</p></div>${alerts.length > 0 && button(context, 'testAlert', 'Send a test alert')}</section>`;
}

export async function testAlert({ cron }: PageContext): Promise<string> {
  const results = await cron.testAlert();
  const sent = results.filter(({ ok }) => ok).map(({ channel }) => channel);
  const done = `A test alert was sent ${inWords(sent)}. Check that it has arrived.`;
  if (sent.length === results.length) return done;
  const faults = results
    .filter(({ ok }) => !ok)
    .map(
      ({ channel, error }) => `The test alert could not be sent ${CHANNELS[channel]} (${error}).`,
    );
  // A proxy may put a page of its own in the place of a 502.
  throw new HttpError(424, [...faults, ...(sent.length > 0 ? [done] : [])].join(' '));
}
