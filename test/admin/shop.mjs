import { at, DAY, eventually, HOUR, MINUTE, scratchSite } from '../support/site.mjs';

const cronjob = (name, expression, description, more = '') => `<cronjob name="${name}">
<classname>shop\\system\\cronjob\\${name}</classname><expression>${expression}</expression>
<description>${description}</description>${more}</cronjob>`;

const JOBS = [
  cronjob('SyncStock', '*/30 * * * *', 'Fetches stock levels from the warehouse'),
  cronjob(
    'HourlyStatistics',
    '0 * * * *',
    'Adds up visits and orders',
    '<execmultiple>1</execmultiple>',
  ),
  cronjob(
    'CleanUpSessions',
    '15 */2 * * *',
    'Deletes expired sessions',
    '<description language="de">Löscht abgelaufene Sitzungen</description><canbeedited>0</canbeedited><canbedisabled>0</canbedisabled>',
  ),
  cronjob('NightlyBackup', '30 2 * * *', 'Dumps the database'),
  cronjob('ExchangeRates', '0 */4 * * *', 'Updates prices in other currencies'),
  cronjob('Newsletter', '0 9 * * fri', 'Sends the weekly newsletter', '<isdisabled>1</isdisabled>'),
];

/** A shop after a day and a half, with a quiet night, some failures and a queue. */
export async function busyShop(t, site = scratchSite(t)) {
  site.now = at('00:00');
  site.write('cronjobs.xml', `<data><import>${JOBS.join('\n')}</import></data>`);
  const end = at('14:20') + DAY;
  const work = (ms, line) => (run) => {
    site.now += ms;
    run.log(line);
  };
  const handlers = {
    SyncStock(run) {
      work(1400, '312 products updated')(run);
      const time = new Date(run.scheduledAt).toISOString().slice(11, 16);
      if (time === '19:30' || time === '10:00') throw new Error('The warehouse answered 502');
    },
    HourlyStatistics: work(230, '1,204 visits, 37 orders'),
    CleanUpSessions: work(45, '88 sessions deleted'),
    NightlyBackup: work(21_000, 'Wrote shop.sql.gz (48 MB)'),
    ExchangeRates(run) {
      work(800, 'Asking for EUR, GBP and CHF')(run);
      if (end - site.now < 3 * HOUR) throw new Error('The rates service did not answer in time');
    },
    Newsletter() {},
    sendInvoice({ args }) {
      if (args.order === 1042) throw new Error('550 Mailbox unavailable');
    },
    resizeImage() {},
  };
  const cron = site.start({ handlers, concurrency: 1 });
  await cron.ready();
  await cron.edit('NightlyBackup', { schedule: { repeat: 'daily', time: '03:30' }, retries: 2 });
  for (let time = at('00:00'); time < end; time += 15 * MINUTE) {
    const hour = (time % DAY) / HOUR;
    const isQuiet = (hour > 0.5 && hour < 5.25) || hour === 22 || hour === 12;
    site.now = time + 40_000;
    if (!isQuiet) await cron.gate.trigger('visit');
  }
  site.now = end - 2 * MINUTE;
  for (const order of [1041, 1042]) {
    const description = `Invoice for order ${order}`;
    await cron.enqueue({ handler: 'sendInvoice', args: { order }, description, wait: true });
  }
  for (const [index, name] of ['teapot', 'kettle', 'mug'].entries()) {
    const runAt = new Date(end + (index + 1) * 20 * MINUTE);
    await cron.enqueue({
      handler: 'resizeImage',
      description: `Resize ${name}.jpg`,
      group: 'images',
      runAt,
    });
  }
  await cron.gate.trigger('visit');
  await eventually(async () => (await cron.status()).tasks.running === 0);
  site.now = end;
  return { site, cron };
}
