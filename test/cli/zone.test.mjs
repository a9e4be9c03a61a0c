import assert from 'node:assert/strict';
import { test } from 'node:test';
import { CLI, cliSite } from './support.mjs';

const skip = process.platform === 'win32';

test("the CLI goes by the site's TZ, and not by its own", { skip }, async (t) => {
  const site = cliSite(t);
  site.config(`jobs: [{ id: 'a', schedule: '0 9 * * *', run() {} }]`);
  site.write('app.mjs', `import cron from './visitcron.config.mjs'; await cron.ready();`);
  assert.equal((await site.node(['app.mjs'], { env: { TZ: 'GMT+3' } }).ended).code, 0);
  assert.match(JSON.stringify(await site.json('list')), /"nextRunAt":"[\d-]+T12:00:00/);
  assert.match(await site.text('list'), / 09:00/);
  assert.match(JSON.stringify(await site.json('check')), /"next":\["[\d-]+T12:00:00/);
});

test('next says so if Node does not follow TZ', { skip }, async (t) => {
  const env = { TZ: 'Europe/Berln' };
  const { stderr } = await cliSite(t).node([CLI, 'next', '@daily'], { env }).ended;
  assert.match(stderr, /TZ is "Europe\/Berln", which matches no known zone/);
});
