import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { test } from 'node:test';
import { scratchSite } from '../support/site.mjs';

const ZONEINFO = '/usr/share/zoneinfo';
const HOST_ZONE = { timezone: undefined };

for (const [setting, warning] of [
  ['JST-9'],
  ['GMT+3'],
  ['UTC0'],
  ['EST5EDT'],
  [':Europe/Berlin'],
  ['posix/Europe/Berlin'],
  ['Asia/Kolkata'],
  [`${ZONEINFO}/Asia/Tokyo`],
  [`:${ZONEINFO}/Asia/Kathmandu`],
  [`${ZONEINFO}/Europe/Berlin`, /no daylight saving from a path.*UTC\+01:00/],
  ['XST-11XDT,M3.5.0,M10.5.0/3', /no daylight saving from a POSIX rule/],
  ['<+0517>-5:17', /does not read an offset in that form/],
  ['Europe/Berln', /knows no zone of that name/],
  ['JST', /knows no zone of that name/],
  ['/no/such/zone', /no readable zone file/],
]) {
  const skip =
    process.platform === 'win32' || (setting.includes(ZONEINFO) && !existsSync(ZONEINFO));
  test(`09:00 is the process's own under TZ=${setting}`, { skip }, async (t) => {
    process.env.TZ = setting;
    const schedules = { winter: '0 9 1 2 *', summer: '0 9 1 7 *' };
    const jobs = Object.entries(schedules).map(([id, schedule]) => ({ id, schedule, run() {} }));
    const cron = scratchSite(t).start({ ...HOST_ZONE, jobs });
    await cron.ready();
    const times = (await cron.jobs()).map(({ nextRunAt }) => nextRunAt.toTimeString().slice(0, 5));
    assert.deepEqual(times, ['09:00', '09:00']);
    const { problems } = await cron.health();
    const messages = problems.map(({ message }) => message).filter((text) => text.includes('TZ'));
    assert.equal(messages.length, warning ? 1 : 0, messages[0]);
    if (warning) assert.match(messages[0], warning);
  });
}

test('a site that names its zone hears nothing of TZ', async (t) => {
  process.env.TZ = 'Europe/Berln';
  const jobs = [{ id: 'a', schedule: '0 9 * * *', run() {} }];
  const cron = scratchSite(t).start({ timezone: 'UTC-03:30', jobs });
  await cron.ready();
  assert.equal((await cron.job('a')).nextRunAt.toISOString(), '2026-01-06T12:30:00.000Z');
  assert.doesNotMatch(JSON.stringify(await cron.health()), /TZ/);
});
