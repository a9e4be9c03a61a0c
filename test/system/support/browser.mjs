// Real Chromium, one for each test file that imports this.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { delimiter, join } from 'node:path';
import { after } from 'node:test';
import axe from 'axe-core';
import { chromium } from 'playwright-core';

export const PASSWORD = 'open sesame';

let browser;
after(async () => (await browser)?.close());

function launch() {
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
  return chromium.launch({ executablePath, args });
}

/** Serves on loopback until the test ends, and gives the port. */
export async function listen(t, handler) {
  const server = createServer(handler).listen(0, '127.0.0.1');
  await once(server, 'listening');
  t.after(() => server.close().closeAllConnections());
  return server.address().port;
}

/** A signed-in tab. A script error or a breach of the CSP fails the test. */
export async function open(t, url, settings = {}) {
  browser ??= launch();
  const context = await (await browser).newContext({
    httpCredentials: { username: 'admin', password: PASSWORD },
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
    /** Such as `go('job&id=backup')`. */
    go: (name) => go(page, name),
    press: navigating(named('button')),
    follow: navigating(named('link')),
    /** Such as `confirm('Cancel', 'task-1')`, for a button that asks first. */
    async confirm(verb, target) {
      await field(`${verb}… ${target}`).click();
      await navigating(named('button'))(`Yes, ${verb.toLowerCase()} ${target}`);
    },
    choose: (name) => named('radio')(name).check(),
    sees: (text) => page.getByText(text).first().waitFor(),
    /** All the visible words of the page's main part. */
    text: () => page.locator('main').innerText(),
    rows: () => page.locator('tbody tr').count(),
    async fill(values) {
      for (const [label, value] of Object.entries(values)) await field(label).fill(value);
    },
  };
}

const go = (page, name) => page.goto(new URL(`?page=${name}`, page.url()).href);

/**
 * Looks at a page wide and light, then narrow and dark. Axe must find nothing, and nothing overflow.
 * With no name, it is the page that is open.
 */
export async function checkPage(page, name) {
  if (name) await go(page, name);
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
    const where = `${page.url()} at ${width}`;
    const { violations, passes } = await page.evaluate(() => window.axe.run());
    const found = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
    assert.deepEqual(found, [], where);
    assert.ok(passes.some(({ id }) => id === 'color-contrast'));
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width, where);
  }
  await checkLargeText(page);
}

/** At twice the browser's text size on a phone, nothing overflows and each section's name is whole. */
async function checkLargeText(page) {
  const session = await page.context().newCDPSession(page);
  const setSize = (standard) => session.send('Page.setFontSizes', { fontSizes: { standard } });
  await page.setViewportSize({ width: 360, height: 800 });
  await setSize(32);
  await page.waitForFunction(() => getComputedStyle(document.body).fontSize === '30px');
  const found = await page.evaluate(() => ({
    width: document.documentElement.scrollWidth,
    lines: [...document.querySelectorAll('header nav a')].map((link) => {
      const words = document.createRange();
      words.selectNodeContents(link);
      return (
        words.getBoundingClientRect().width <= link.clientWidth && words.getClientRects().length
      );
    }),
  }));
  await setSize(16);
  assert.deepEqual(found, { width: 360, lines: [1, 1, 1, 1] }, `${page.url()} in large text`);
}
