// The overview's card that says where alerts go.

import { listed } from '../../format.js';
import type { AlertChannel } from '../../index.js';
import type { PageContext } from '../context.js';
import { button } from '../ui/buttons.js';
import { type Html, html } from '../ui/html.js';

const CHANNELS: Record<AlertChannel, string> = {
  email: 'by email',
  url: 'to a URL',
  handler: 'to a handler',
};

export const channelsInWords = (channels: AlertChannel[]) =>
  listed(channels.map((channel) => CHANNELS[channel]));

export function alertCard(context: PageContext): Html {
  const { alerts } = context.status;
  const words =
    alerts.length > 0
      ? `When an error begins or ends, an alert goes ${channelsInWords(alerts)}.`
      : html`No alert is sent when something goes wrong. The <code>alerts</code> option says where to send one.`;
  return html`<section class="card heading">
    <div><h2>Alerts</h2><p>${words}</p></div>
    ${alerts.length > 0 && button(context, 'testAlert', 'Send a test alert')}
  </section>`;
}
