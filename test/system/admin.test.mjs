import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { delimiter, join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import axe from 'axe-core';
import express from 'express';
import Koa from 'koa';
import { chromium } from 'playwright-core';
import * as forExpress from '../../adapters/express.ts';
import * as forKoa from '../../adapters/koa.ts';
import { longRuns, MARKUP } from '../admin/long-runs.mjs';
import { SCHEDULES } from '../admin/schedules.mjs';
import { busyShop } from '../admin/shop.mjs';
import { eventually, HOUR, scratchSite } from '../support/site.mjs';

const password = 'open sesame';
const APPS = {
  'Express, after a body parser': (cron, options) =>
    express()
      .use(forExpress.middleware(cron))
      .use(express.urlencoded({ extended: true }))
      .use('/tools/cron', forExpress.admin(cron, options)),
  'Koa, with no body parser'(cron, options) {
    const admin = forKoa.admin(cron, options);
    return new Koa()
      .use(forKoa.middleware(cron))
      .use((context, next) => (context.path === '/tools/cron' ? admin(context) : next()))
      .callback();
  },
};
const [onExpress] = Object.values(APPS);

let browser;
before(async () => {
  const executablePath =
    process.env.CHROMIUM ??
    process.env.PATH.split(delimiter)
      .map((folder) => join(folder, 'chromium'))
      .find(existsSync);
  assert.ok(executablePath, 'Install Chromium, or set CHROMIUM to its path');
  const args = [
    '--disable-gpu',
    '--disable-quic',
    '--disable-background-networking',
    '--disable-component-update',
    '--disable-sync',
  ];
  // A name that is not localhost makes the browser treat the page as plain http on the web.
  args.push('--no-proxy-server', '--host-resolver-rules=MAP *.test 127.0.0.1');
  browser = await chromium.launch({ executablePath, args });
});
after(() => browser?.close());

async function listen(t, handler) {
  const server = createServer(handler).listen(0, '127.0.0.1');
  await once(server, 'listening');
  t.after(() => server.close().closeAllConnections());
  return server.address().port;
}

/** A signed-in tab. A script error or a breach of the CSP fails the test. */
async function open(t, url, settings = {}) {
  const context = await browser.newContext({
    httpCredentials: { username: 'admin', password },
    ...settings,
  });
  context.setDefaultTimeout(20_000);
  const page = await context.newPage();
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on(
    'console',
    (line) => /Content.Security.Policy/i.test(line.text()) && faults.push(line.text()),
  );
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  const named = (role) => (name) => page.getByRole(role, { name, exact: true });
  const navigating = (find) => (name) =>
    Promise.all([page.waitForEvent('load'), find(name).first().click()]);
  const field = (label) => page.getByLabel(label, { exact: true });
  return {
    page,
    field,
    press: navigating(named('button')),
    follow: navigating(named('link')),
    choose: (name) => named('radio')(name).check(),
    sees: (text) => page.getByText(text).first().waitFor(),
    rows: () => page.locator('tbody tr').count(),
    async fill(values) {
      for (const [label, value] of Object.entries(values)) await field(label).fill(value);
    },
  };
}

const visit = async (t, app, cron, options, settings) =>
  open(
    t,
    `http://127.0.0.1:${await listen(t, app(cron, { password, ...options }))}/tools/cron`,
    settings,
  );

const untilAborted = ({ signal }) => once(signal, 'abort');

for (const [name, app] of Object.entries(APPS)) {
  describe(name, () => {
    test('an owner runs, toggles, edits and resets jobs, and pauses the site', async (t) => {
      const { cron } = await busyShop(t);
      const tab = await visit(t, app, cron, {}, { locale: 'de-DE' });
      await tab.sees('2 failed, 2 late, 1 caught up');
      await tab.follow('3 hours');
      await tab.sees('6 runs, 1 late');
      await tab.press('Pause everything');
      assert.equal((await cron.status()).paused, true);
      await tab.press('Resume');
      assert.equal((await cron.status()).paused, false);

      await tab.follow('Jobs');
      await tab.sees('Löscht abgelaufene Sitzungen');
      assert.ok(await tab.field('Disable CleanUpSessions').isDisabled());
      await tab.fill({ 'Search jobs': 'warehouse' });
      await tab.press('Search');
      await tab.press('Run now SyncStock');
      await eventually(async () => (await cron.job('SyncStock')).lastRun.trigger === 'manual');
      await tab.press('Disable SyncStock');
      assert.equal((await cron.job('SyncStock')).enabled, false);
      assert.equal(await tab.rows(), 1);
      await tab.press('Enable SyncStock');
      assert.equal((await cron.job('SyncStock')).enabled, true);

      await tab.follow('Edit SyncStock');
      await tab.fill({ 'Cron expression': '99 * * * *' });
      await tab.press('Save');
      assert.match(await tab.page.locator(':focus').innerText(), /99/);
      await tab.choose('Monthly');
      await tab.field('Day').selectOption('Third of certain weekdays');
      await tab.field('Wed').check();
      await tab.fill({ Time: '08:00' });
      await tab.sees('Wed 21 Jan, 08:00');
      await tab.press('Save');
      const { schedule } = await cron.job('SyncStock');
      assert.deepEqual(schedule, { repeat: 'monthly', time: '08:00', weekdays: ['wed'], nth: 3 });
      await tab.sees('Defined as: Every 30 minutes');
      await tab.press('Reset SyncStock');
      assert.equal((await cron.job('SyncStock')).declared, null);
    });

    test('an owner filters and pages the history, and reads a run', async (t) => {
      const tab = await visit(t, app, (await busyShop(t)).cron);
      await tab.follow('History');
      await tab.field('Job').selectOption('SyncStock');
      await tab.press('Filter');
      await tab.follow('Next');
      await tab.sees('26 to 50');
      assert.deepEqual(
        [...new Set(await tab.page.locator('tbody th a').allInnerTexts())],
        ['SyncStock'],
      );
      await tab.field('Status').selectOption('Failed');
      await tab.press('Filter');
      assert.equal(await tab.rows(), 3);
      await tab.follow('SyncStock');
      const [error, stack, output] = (await tab.page.locator('pre').allInnerTexts()).map((text) =>
        text.trim(),
      );
      assert.deepEqual([error, output], ['The warehouse answered 502', '312 products updated']);
      assert.match(stack, /at SyncStock .*shop\.mjs:\d+/);
    });

    test('an owner adds, changes, cancels and removes jobs', async (t) => {
      const asked = [];
      const port = await listen(t, ({ url, headers }, response) =>
        response.end(String(asked.push([url, headers.authorization]))),
      );
      const cron = scratchSite(t).start({ handlers: { tidy() {}, slow: untilAborted } });
      const tab = await visit(t, app, cron);
      await tab.follow('add one here');
      assert.equal(await tab.page.getByText('Run a command').count(), 0);
      await tab.fill({ Name: 'crawl' });
      await tab.field('Handler').selectOption('slow');
      await tab.press('Add job');
      await tab.press('Run now crawl');
      await eventually(async () => (await cron.job('crawl')).running);
      await tab.follow('Refresh');
      await tab.press('Cancel run crawl');
      await eventually(async () => (await cron.job('crawl')).lastRun?.status === 'cancelled');

      await tab.follow('Jobs');
      await tab.follow('Add a job');
      await tab.choose('Load a URL');
      await tab.choose('At intervals');
      await tab.page.getByText('Method, credentials').click();
      await tab.fill({
        Name: 'ping',
        URL: `http://127.0.0.1:${port}/a`,
        'User name': 'me',
        Password: 'hush',
        Every: '1h',
      });
      await tab.press('Add job');
      await eventually(async () => (await cron.job('ping')).lastRun);
      await tab.follow('Edit ping');
      assert.doesNotMatch(await tab.page.content(), /hush/);
      await tab.fill({ URL: `http://127.0.0.1:${port}/b` });
      await tab.press('Save');
      await tab.press('Run now ping');
      await eventually(() => asked.length === 2);
      assert.deepEqual(
        asked,
        ['/a', '/b'].map((path) => [path, `Basic ${btoa('me:hush')}`]),
      );
      await tab.page.getByText('Remove…').click();
      await tab.press('Yes, remove ping');
      assert.deepEqual(
        (await cron.jobs()).map(({ id }) => id),
        ['crawl'],
      );
    });

    test('an owner submits, retries and cancels tasks in each state', async (t) => {
      const got = [];
      const mail = ({ args }) => assert.ok(got.push(args) > 1, 'The first try fails');
      const cron = scratchSite(t).start({
        handlers: { mail, slow: untilAborted },
        queue: { sizeLimit: 2 },
      });
      const tab = await visit(t, app, cron, { allowCode: true });
      const counts = (state, count) =>
        eventually(async () => (await cron.status()).tasks[state] === count);
      const submit = async (handler, values) => {
        await tab.follow('Queue');
        await tab.follow('Submit a task');
        if (handler) await tab.field('Handler').selectOption(handler);
        else await tab.choose('Run a script');
        await tab.fill(values);
        await tab.press('Submit task');
      };
      await submit('mail', { Id: 'm', Arguments: '{"order": 7}' });
      await counts('failed', 1);
      await tab.follow('Refresh');
      await tab.follow('Failed 1');
      await tab.sees('The first try fails');
      await tab.press('Retry m');
      await eventually(() => got.length === 2);
      assert.deepEqual(got, [{ order: 7 }, { order: 7 }]);

      await submit('slow', { Id: 'busy' });
      await counts('running', 1);
      await submit(null, { Id: 'later', Script: 'ScriptQ.Echo(6 * 7)', 'Wait first': '1h' });
      await submit('mail', { Id: 'extra' });
      await tab.follow('Spilled 1');
      await tab.press('Cancel extra');
      await tab.sees('No spilled tasks');
      await tab.follow('Running 1');
      await tab.press('Cancel busy');
      await counts('running', 0);
      await submit('mail', { Id: 'never', 'Wait first': '1h' });
      await tab.press('Cancel never');
      await tab.press('Run now later');
      await eventually(async () => (await cron.runs({ id: 'later' }))[0]?.output.includes('42'));
      const cancelled = await cron.runs({ status: 'cancelled' });
      assert.deepEqual(
        cancelled.map(({ id }) => id),
        ['never', 'busy', 'extra'],
      );
    });
  });
}

test('with no JavaScript, every kind of schedule is previewed and saved as it was', async (t) => {
  const jobs = SCHEDULES.map((schedule, n) => ({
    id: `j${n}`,
    schedule,
    description: 'Two\nlines',
    run() {},
  }));
  const cron = scratchSite(t).start({ jobs, timezone: 'Europe/Berlin' });
  const tab = await visit(t, onExpress, cron, {}, { javaScriptEnabled: false });
  for (const { id } of jobs) {
    await tab.page.goto(new URL(`?page=edit&id=${id}`, tab.page.url()).href);
    await tab.press('Preview');
    assert.equal(
      await tab.page.locator('#preview strong').innerText(),
      (await cron.job(id)).scheduleText,
    );
    await tab.press('Save');
    await tab.sees('The job was saved');
    assert.equal((await cron.job(id)).declared, null);
  }
});

test('a job is added by keyboard alone', async (t) => {
  const cron = scratchSite(t).start({ handlers: { tidy() {} } });
  const { page, sees } = await visit(t, onExpress, cron);
  const keys = async (...names) => {
    for (const name of names) await page.keyboard.press(name);
  };
  await keys('Tab', 'Enter');
  for (let n = 0; n < 10 && (await page.locator(':focus').innerText()) !== 'add one here'; n++)
    await keys('Tab');
  await Promise.all([page.waitForEvent('load'), keys('Enter')]);
  await keys('Tab', 'Enter', 'Tab', 'k', 'Tab', 'Tab', 'Tab', 'Tab', 'ArrowRight', 'Tab', 'Enter');
  await sees('The job was added');
  assert.deepEqual((await cron.job('k')).schedule, { repeat: 'weekly', time: '03:00' });
});

test('on plain http behind a proxy that rewrites host and path, only its own forms work', async (t) => {
  const cron = scratchSite(t).start();
  const port = await listen(t, onExpress(cron, { authorize: () => true }));
  const posts = [];
  const proxy = await listen(t, (incoming, response) => {
    const { method, url, headers } = incoming;
    if (headers.host.startsWith('other.')) {
      response.setHeader('content-type', 'text/html');
      return response.end(
        `<form method="post" action="http://shop.test:${proxy}/jobs"><button name="do" value="resume">Go</button></form>`,
      );
    }
    if (method === 'POST') posts.push(headers['sec-fetch-site']);
    const path = url.replace('/jobs', '/tools/cron');
    const onward = {
      host: '127.0.0.1',
      port,
      method,
      path,
      headers: { ...headers, host: 'upstream' },
    };
    incoming.pipe(
      request(onward, (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers))),
    );
  });
  const tab = await open(t, `http://shop.test:${proxy}/jobs`);
  await tab.press('Pause everything');
  assert.equal(new URL(tab.page.url()).pathname, '/jobs');
  await tab.page.goto(`http://other.shop.test:${proxy}/`);
  await tab.press('Go');
  await tab.sees('nothing was changed');
  assert.deepEqual(posts, [undefined, undefined]);
  assert.equal((await cron.status()).paused, true);
});

/** Opens a page wide and light, then narrow and dark. Axe must find nothing, and nothing overflow. */
async function checkPage(page, name) {
  await page.goto(new URL(`?page=${name}`, page.url()).href);
  await page.evaluate(axe.source);
  await page.evaluate(() => {
    for (const details of document.querySelectorAll('details')) details.open = true;
  });
  for (const [width, colorScheme] of [
    [1200, 'light'],
    [320, 'dark'],
  ]) {
    await page.setViewportSize({ width, height: 800 });
    await page.emulateMedia({ colorScheme });
    const { violations, passes } = await page.evaluate(() => window.axe.run());
    const found = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
    assert.deepEqual(found, [], `${name} at ${width}`);
    assert.ok(passes.some(({ id }) => id === 'color-contrast'));
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width, name);
  }
}

test('axe finds nothing on any page, in either theme, and no page is wider than a phone', async (t) => {
  const { cron, site } = await busyShop(t);
  await cron.schedule({ id: 'ping', url: 'http://127.0.0.1/unused', schedule: '@yearly' });
  const [run] = await cron.runs({ jobId: 'ExchangeRates' });
  const unpaid = () => Promise.reject(new Error('The bank refused'));
  await cron.schedule({
    id: 'bill',
    schedule: '@hourly',
    catchUp: 'all',
    persist: false,
    run: unpaid,
  });
  await site.runAt(site.now + 2 * HOUR, cron);
  const { page } = await visit(t, onExpress, cron, { allowCode: true });
  for (const name of [
    ...['overview', 'problems', 'add', 'history', 'queue', 'submit', 'nowhere'],
    ...['job&id=NightlyBackup&done=edit', 'job&id=ping', 'edit&id=ping', 'queue&state=spilled'],
    'job&id=bill',
    `run&job=ExchangeRates&id=${run.id}`,
  ]) {
    await checkPage(page, name);
  }
  await cron.pause();
  site.now += 9 * HOUR;
  await checkPage(page, 'jobs');
});

test('an owner follows long runs, and cancels one that sleeps', async (t) => {
  const { cron } = await longRuns(t);
  const tab = await visit(t, onExpress, cron);
  const { page } = tab;
  const bar = page.getByRole('progressbar', { name: 'Progress of import' });
  assert.equal(await bar.evaluate(({ position }) => position), 0.29);
  for (const name of ['overview', 'jobs', 'job&id=import', 'queue', 'run&id=welcome']) {
    await checkPage(page, name);
  }
  assert.deepEqual(await page.locator('.steps bdi').allTextContents(), [MARKUP, 'send', 'bounces']);
  await tab.press('Cancel run welcome');
  assert.deepEqual(await cron.tasks(), []);

  await tab.follow('Jobs');
  assert.equal(await tab.field('Run now newsletter').count(), 0);
  await tab.press('Cancel run newsletter');
  assert.equal((await cron.job('newsletter')).lastRun.status, 'cancelled');
  assert.equal(await tab.field('Run now newsletter').count(), 1);
});
