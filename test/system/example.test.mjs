// The example site, as its visitors see it in Chromium.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import axe from 'axe-core';
import { exampleSite } from '../support/example.mjs';
import { open } from './support/browser.mjs';

const PHONE = { viewport: { width: 360, height: 640 } };
const INTERNALS = /\bat .*:\d+|node_modules|\.m?js\b|\.visitcron|E[A-Z]{4,}|Error\b/;

async function serve(site) {
  const server = site.node(['server.mjs'], { env: { PORT: '0' } });
  const [, url] = await server.says(/Site: +(\S+)/);
  return { server, url };
}

async function sign(tab, name) {
  await tab.fill({ 'Your name': name });
  await tab.press('Sign the guestbook');
}

async function seesWithoutScrolling({ page }, text) {
  const notice = page.getByRole('status').getByText(text);
  await notice.waitFor();
  const { y, height } = await notice.boundingBox();
  assert.ok(y >= 0 && y + height <= page.viewportSize().height, `${text} is at ${y}`);
}

/** Nothing overflows, and axe finds nothing, wide and on a phone. */
async function checkPage(page) {
  await page.evaluate(axe.source);
  for (const [width, colorScheme] of [
    [1200, 'light'],
    [360, 'dark'],
  ]) {
    await page.setViewportSize({ ...PHONE.viewport, width });
    await page.emulateMedia({ colorScheme });
    const { violations } = await page.evaluate(() => window.axe.run());
    assert.deepEqual(
      violations.map(({ id }) => id),
      [],
    );
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width);
  }
}

test('it fits a phone, and thanks a signer beside the form', async (t) => {
  const { url } = await serve(exampleSite(t));
  const tab = await open(t, url, PHONE);
  const name = `<i>${'W'.repeat(57)}`;
  await sign(tab, name);
  await seesWithoutScrolling(tab, `Thank you, ${name}!`);
  await tab.sees('task thankGuest');
  await checkPage(tab.page);

  const other = await open(t, url, PHONE);
  assert.equal(await other.page.getByRole('status').innerText(), '');
});

test('it says when it is paused or away, and keeps what is being typed', async (t) => {
  const site = exampleSite(t);
  const { url, server } = await serve(site);
  const tab = await open(t, url, PHONE);
  await site.text('pause');
  await tab.fill({ 'Your name': 'Ada' });
  await seesWithoutScrolling(tab, 'paused');
  await tab.press('Sign the guestbook');
  await seesWithoutScrolling(tab, 'You have signed, Ada. Your thanks are in the queue.');
  await checkPage(tab.page);

  await site.text('resume');
  await seesWithoutScrolling(tab, 'Thank you, Ada!');
  assert.doesNotMatch(await tab.text(), /paused/);
  server.child.kill('SIGKILL');
  await seesWithoutScrolling(tab, 'The site does not answer');
});

test('bad input gets a page that says what was wrong, and no more', async (t) => {
  const { url } = await serve(exampleSite(t));
  const form = 'application/x-www-form-urlencoded';
  const post = (body, headers) => ({
    method: 'POST',
    body,
    headers: { 'content-type': form, ...headers },
  });
  for (const [path, request, status, message] of [
    ['sign', post(`name=${'x'.repeat(200_000)}`), 413, /too large/],
    ['sign', post('name=a', { 'content-type': `${form}; charset=koi8-r` }), 415, /not be read/],
    ['sign', post('name=a', { 'content-encoding': 'gzip' }), 400, /not be read/],
    ['sign', post('name=a&name=b'), 400, /Give a name/],
    ['sign', post('name=+'), 400, /Give a name/],
    ['sign', post('{}', { 'content-type': 'application/json' }), 400, /Give a name/],
    ['%E0%A4', {}, 404, /no such page/],
    ['?signed=a&signed[b]=%', {}, 200, /A site with no cron/],
  ]) {
    const response = await fetch(url + path, request);
    const text = await response.text();
    assert.equal(response.status, status, text);
    assert.match(text, message);
    assert.doesNotMatch(text, INTERNALS);
  }
});

test('a failed run’s error is not shown to visitors', async (t) => {
  const site = exampleSite(t);
  site.write('jobs/newsletter.mjs', 'export default () => import("./absent.mjs");');
  const tab = await open(t, (await serve(site)).url);
  await tab.sees('See the admin page.');
  assert.doesNotMatch(await tab.text(), INTERNALS);
});

test('with a store that fails, the site stays up and tells only the terminal why', async (t) => {
  const site = exampleSite(t);
  site.write('.visitcron', 'A file, where the folder should be.');
  const { url, server } = await serve(site);
  const tab = await open(t, url, PHONE);
  await seesWithoutScrolling(tab, 'out of reach for now');
  await sign(tab, 'Ada');
  await tab.sees('The site has a fault, and saved nothing.');
  assert.doesNotMatch(await tab.text(), INTERNALS);
  await checkPage(tab.page);
  await server.says(/\.visitcron/);
});
