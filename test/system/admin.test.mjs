import assert from 'node:assert/strict';
import { once } from 'node:events';
import { request } from 'node:http';
import { longRuns, MARKUP } from '../admin/long-runs.mjs';
import { SCHEDULES } from '../admin/schedules.mjs';
import { busyShop } from '../admin/shop.mjs';
import { eventually, HOUR } from '../support/site.mjs';
import { onEachHost, onOneHost } from './support/admin-hosts.mjs';
import { checkPage, listen, open } from './support/browser.mjs';

const untilAborted = ({ signal }) => once(signal, 'abort');

onEachHost(
  'an owner runs, toggles, edits and resets jobs, and pauses the site',
  async (t, site) => {
    const { cron } = await busyShop(t, site);
    const tab = await site.visit(cron, {}, { locale: 'de-DE' });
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
    await tab.follow('Reset SyncStock');
    await tab.press('Yes, reset SyncStock');
    assert.equal((await cron.job('SyncStock')).declared, null);
  },
);

onEachHost('an owner filters and pages the history, and reads a run', async (t, site) => {
  const tab = await site.visit((await busyShop(t, site)).cron);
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

onEachHost('an owner adds, changes, cancels and removes jobs', async (t, site) => {
  const asked = [];
  const port = await listen(t, ({ url, headers }, response) =>
    response.end(String(asked.push([url, headers.authorization]))),
  );
  const cron = site.start({ handlers: { tidy() {}, slow: untilAborted } });
  const tab = await site.visit(cron);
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

onEachHost('an owner submits, retries and cancels tasks in each state', async (_t, site) => {
  const got = [];
  const mail = ({ args }) => assert.ok(got.push(args) > 1, 'The first try fails');
  const cron = site.start({
    handlers: { mail, slow: untilAborted },
    queue: { sizeLimit: 2 },
  });
  const tab = await site.visit(cron, { allowCode: true });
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
  await submit('mail', { Id: 'extra', 'Wait first': '1h' });
  await tab.follow('Spilled 1');
  await tab.confirm('Cancel', 'extra');
  await tab.sees('The task was cancelled');
  await tab.sees('No spilled tasks');
  await tab.follow('Running 1');
  await tab.confirm('Cancel', 'busy');
  await counts('running', 0);
  await submit('mail', { Id: 'never', 'Wait first': '1h' });
  await tab.confirm('Cancel', 'never');
  await tab.press('Run now later');
  await eventually(async () => (await cron.runs({ id: 'later' }))[0]?.output.includes('42'));
  const cancelled = await cron.runs({ status: 'cancelled' });
  assert.deepEqual(
    cancelled.map(({ id }) => id),
    ['never', 'busy', 'extra'],
  );
});

onOneHost(
  'with no JavaScript, every kind of schedule is previewed and saved as it was',
  async (_t, site) => {
    const jobs = SCHEDULES.map((schedule, n) => ({
      id: `j${n}`,
      schedule,
      description: 'Two\nlines',
      run() {},
    }));
    const cron = site.start({ jobs, timezone: 'Europe/Berlin' });
    const tab = await site.visit(cron, {}, { javaScriptEnabled: false });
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
  },
);

onOneHost(
  'on plain http behind a proxy that rewrites host and path, only its own forms work',
  async (t, site) => {
    const cron = site.start();
    const { port } = new URL(
      await site.serve(cron, { authorize: () => true, password: undefined }),
    );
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
  },
);

onOneHost(
  'axe finds nothing on any page, in either theme, and no page is wider than a phone',
  async (t, site) => {
    const { cron } = await busyShop(t, site);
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
    const { page } = await site.visit(cron, { allowCode: true });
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
  },
);

onEachHost('an owner follows long runs, and cancels one that sleeps', async (t, site) => {
  const { cron } = await longRuns(t, site);
  const tab = await site.visit(cron);
  const { page } = tab;
  const bar = page.getByRole('progressbar', { name: 'Progress of import' });
  assert.equal(await bar.evaluate(({ position }) => position), 0.29);
  for (const name of ['overview', 'jobs', 'job&id=import', 'queue', 'run&id=welcome']) {
    await checkPage(page, name);
  }
  assert.deepEqual(await page.locator('.steps bdi').allTextContents(), [MARKUP, 'send', 'bounces']);
  await tab.go('run&id=welcome');
  await tab.confirm('Cancel', 'welcome');
  assert.deepEqual(await cron.tasks(), []);

  await tab.follow('Jobs');
  assert.equal(await tab.field('Run now newsletter').count(), 0);
  await tab.press('Cancel run newsletter');
  assert.equal((await cron.job('newsletter')).lastRun.status, 'cancelled');
  assert.equal(await tab.field('Run now newsletter').count(), 1);
});

onEachHost(
  'a change made on one process shows at once on the page of another',
  async (_t, site) => {
    const cron = site.start({ jobs: [{ id: 'tidy', schedule: '@daily', run() {} }] });
    const tab = await site.visit(cron);
    const processes = new Set();
    tab.page.on('response', (response) => processes.add(response.headers()['x-process']));
    await tab.follow('Jobs');
    for (let round = 0; round < 3; round++) {
      await tab.press('Disable tidy');
      assert.match(await tab.text(), /tidy Disabled/);
      await tab.press('Enable tidy');
    }
    // Only the app behind Passenger names its process.
    assert.ok(processes.has(undefined) || processes.size > 1);
  },
);
