import { scratchSite } from './site.mjs';

/** The first of each month in Berlin, which is still the month before in UTC. */
export const BILLING = {
  id: 'billing',
  schedule: '0 0 1 * *',
  timezone: 'Europe/Berlin',
  catchUp: 'all',
};
export const IN_MAY = Date.parse('2026-05-10T12:00Z');

/** A site that has billed February to May, where the months in `refused` throw until removed. */
export async function failedBilling(t, site = scratchSite(t), options = {}) {
  const refused = new Set(['2026-03', '2026-04']);
  const billed = [];
  const bank = { refused, billed, answer: Promise.resolve() };
  async function run({ scheduledAt }) {
    const month = scheduledAt.toLocaleDateString('sv', { timeZone: BILLING.timezone }).slice(0, 7);
    await bank.answer;
    if (refused.has(month)) throw new Error(`<b>The bank</b> refused ${month}`);
    billed.push(month);
  }
  const cron = site.start({ jobs: [{ ...BILLING, run }], ...options });
  await cron.ready();
  await site.runAt(IN_MAY, cron);
  return { site, cron, bank };
}
