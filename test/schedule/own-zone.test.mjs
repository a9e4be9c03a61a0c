import assert from 'node:assert/strict';
import { test } from 'node:test';
import { previewSchedule } from '../../src/tools.ts';
import { DAY, scratchSite } from '../support/site.mjs';

for (const schedule of [
  'CRON_TZ=asia/tokyo 0 8 * * *',
  { rrule: 'DTSTART;TZID=Asia/Tokyo:20250101T080000\nFREQ=DAILY' },
]) {
  test(`${JSON.stringify(schedule)} is shown in the zone that it names`, async (t) => {
    assert.equal(previewSchedule(schedule, { timezone: 'UTC' }).timezone, 'Asia/Tokyo');
    const site = scratchSite(t);
    const run = () => Promise.reject(new Error('down'));
    const job = { id: 'a', schedule, timezone: 'Europe/Berlin', catchUp: 'all', run };
    const cron = site.start({ jobs: [job] });
    assert.equal((await cron.job('a')).timezone, 'Asia/Tokyo');
    await site.runAt(site.now + DAY, cron);
    const { problems } = await cron.health();
    assert.match(JSON.stringify(problems), /2026-01-06T08:00:00 \(Asia\/Tokyo\)/);
    await cron.edit('a', { schedule: '@daily' });
    assert.equal((await cron.job('a')).timezone, 'Europe/Berlin');
  });
}
