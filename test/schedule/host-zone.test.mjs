import assert from 'node:assert/strict';
import { copyFileSync, existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { zoneOfSetting } from '../../src/schedule/tz-setting.ts';
import { scratchSite } from '../support/site.mjs';

const ZONEINFO = '/usr/share/zoneinfo';
const HOST_ZONE = { timezone: undefined };

const lacks = (setting) =>
  process.platform === 'win32' || (setting.includes(ZONEINFO) && !existsSync(ZONEINFO));

/** The UTC times of 09:00 in February and in July, and what `health()` says of TZ. */
async function nineOClock(t, setting) {
  process.env.TZ = setting;
  const schedules = { february: '0 9 1 2 *', july: '0 9 1 7 *' };
  const jobs = Object.entries(schedules).map(([id, schedule]) => ({ id, schedule, run() {} }));
  const cron = scratchSite(t).start({ ...HOST_ZONE, jobs });
  await cron.ready();
  const timeOf = async ({ id }) => (await cron.job(id)).nextRunAt.toISOString().slice(11, 16);
  const messages = (await cron.health()).problems.map(({ message }) => message);
  return [
    ...(await Promise.all(jobs.map(timeOf))),
    ...messages.filter((text) => text.includes('TZ')),
  ];
}

for (const [setting, february, july = february] of [
  ['JST-9', '00:00'],
  ['GMT+3', '12:00'],
  ['UTC0', '09:00'],
  ['IST-5:30', '03:30'],
  ['<+0517>-5:17', '03:43'],
  ['EST5EDT', '14:00', '13:00'],
  ['CET-1CEST,M3.5.0,M10.5.0/3', '08:00', '07:00'],
  ['CET-1CEST,M3.5.0/02:00:00,M10.5.0/03:00:00', '08:00', '07:00'],
  ['AEST-10AEDT,M10.1.0/2,M4.1.0/3', '22:00', '23:00'],
  [':Europe/Berlin', '08:00', '07:00'],
  ['posix/Europe/Berlin', '08:00', '07:00'],
  ['Asia/Kolkata', '03:30'],
  [`:${ZONEINFO}/Asia/Kathmandu`, '03:15'],
  [`${ZONEINFO}/Europe/Berlin`, '08:00', '07:00'],
]) {
  test(`09:00 is in the zone of TZ=${setting}`, { skip: lacks(setting) }, async (t) => {
    assert.deepEqual(await nineOClock(t, setting), [february, july]);
  });
}

test('a link to a zone file counts, and so does a copy', { skip: lacks(ZONEINFO) }, async (t) => {
  const { folder } = scratchSite(t);
  symlinkSync(`${ZONEINFO}/Europe/Dublin`, join(folder, 'link'));
  assert.deepEqual(await nineOClock(t, `:${folder}/link`), ['09:00', '08:00']);
  for (const name of ['America/Santiago', 'America/St_Johns', 'Europe/London', 'Asia/Jerusalem']) {
    copyFileSync(`${ZONEINFO}/${name}`, join(folder, 'copy'));
    assert.equal(zoneOfSetting(join(folder, 'copy')), name);
  }
});

for (const setting of ['XST-11XDT,M3.5.0,M10.5.0/3', 'Europe/Berln', 'JST', '/no/such/zone']) {
  test(`TZ=${setting} gets a warning`, { skip: lacks(setting) }, async (t) => {
    assert.match((await nineOClock(t, setting))[2], /matches no known zone/);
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
