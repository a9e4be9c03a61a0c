// What the admin page says is so, and its buttons act on what it showed.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { failedBilling } from '../support/billing.mjs';
import { spawnSite } from '../support/child.mjs';
import { eventually, latch, MINUTE } from '../support/site.mjs';
import { onEachHost, onOneHost } from './support/admin-hosts.mjs';
import { checkPage } from './support/browser.mjs';

/** Such a page stays as it was loaded. */
const STALE = { javaScriptEnabled: false };
const fail = () => Promise.reject(new Error('Out of paper'));
const untilAborted = ({ signal }) => once(signal, 'abort');
const runPage = ({ id, jobId }) =>
  `run&${new URLSearchParams({ id, ...(jobId && { job: jobId }) })}`;

async function started(cron, id) {
  const run = await cron.runNow(id, { wait: false });
  await eventually(async () => (await cron.job(id)).running);
  return { ...run, jobId: id };
}

onEachHost('Cancel run on a page that is out of date spares the next run', async (_t, site) => {
  let end;
  const run = (context) => Promise.race([end, untilAborted(context)]);
  const cron = site.start({ jobs: [{ id: 'a', schedule: '@yearly', run }] });
  const tab = await site.visit(cron, {}, STALE);
  end = latch();
  let present = await started(cron, 'a');
  for (const page of [runPage(present), 'job&id=a', 'jobs']) {
    await tab.go(page);
    end.resolve();
    await eventually(async () => !(await cron.job('a')).running);
    end = latch();
    present = await started(cron, 'a');
    await tab.press('Cancel run a');
    await tab.sees('nothing was cancelled');
    const [{ id, status, cancelling }] = await cron.runs({ jobId: 'a' });
    assert.deepEqual([id, status, cancelling], [present.id, 'running', false]);
  }
  await tab.go(runPage((await cron.runs({ status: 'succeeded' }))[0]));
  assert.equal(await tab.field('Cancel run a').count(), 0);
  end.resolve();
});

onEachHost(
  'a task is cancelled only after a question, and only as it was shown',
  async (_t, site) => {
    const cron = site.start({ handlers: { fail, slow: untilAborted } });
    const failed = async () => {
      site.now += MINUTE;
      await cron.enqueue({ id: 'x', handler: 'fail', wait: true });
    };
    await failed();
    const tab = await site.visit(cron, {}, STALE);
    await tab.go('queue&state=failed');
    assert.equal(await tab.field('Yes, cancel x').isVisible(), false);
    await cron.cancelTask('x');
    await failed();
    await tab.confirm('Cancel', 'x');
    await tab.sees('submitted again since that page was made');
    assert.equal((await cron.task('x')).state, 'failed');

    await cron.pause();
    await cron.retryTask('x');
    await tab.confirm('Cancel', 'x');
    await tab.sees('nothing was changed');
    await tab.follow('Waiting 1');
    await tab.sees('After the pause');
    await tab.confirm('Cancel', 'x');
    await tab.sees('The task was cancelled');
    assert.equal(await cron.task('x'), null);
  },
);

onEachHost('cancelled code that runs on is shown as stopping until it ends', async (_t, site) => {
  const end = latch();
  const deaf = () => end;
  const cron = site.start({
    jobs: [{ id: 'a', schedule: '@yearly', run: deaf }],
    handlers: { deaf },
  });
  const run = await started(cron, 'a');
  await cron.enqueue({ id: 'x', handler: 'deaf' });
  await eventually(async () => (await cron.task('x')).state === 'running');
  const tab = await site.visit(cron);
  await tab.go('queue&state=running');
  await tab.confirm('Cancel', 'x');
  await tab.sees('The task was told to stop');
  await tab.go('jobs');
  await tab.press('Cancel run a');
  await tab.sees('The run was told to stop');
  const pages = [
    'overview',
    'jobs',
    'job&id=a',
    runPage(run),
    'history',
    'queue&state=running',
    'task&id=x',
    'run&id=x',
  ];
  for (const page of pages) {
    await tab.go(page);
    const badges = await tab.page.locator('.badge:not(.problems *)').allInnerTexts();
    assert.deepEqual(
      [...new Set(badges)].filter((text) => text !== 'Task'),
      ['Stopping'],
      page,
    );
    assert.equal(await tab.page.locator('button[value^=cancel]').count(), 0, page);
  }
  end.resolve();
  await tab.page.locator('.badge', { hasText: 'Cancelled' }).waitFor();
});

onEachHost('a cancelled retry is no attempt', async (_t, site) => {
  const job = { id: 'a', schedule: '0 13 * * *', retries: 2, retryDelay: '1h', run: fail };
  const cron = site.start({ jobs: [job] });
  await cron.ready();
  await site.runAt('13:00', cron);
  site.now += 30 * MINUTE;
  const tab = await site.visit(cron);
  await tab.go(runPage((await cron.runs())[0]));
  await tab.press('Cancel retry a');
  assert.deepEqual(await tab.page.locator('main h2').allInnerTexts(), ['Cancelled', 'Attempt 1']);
  assert.doesNotMatch(await tab.text(), /Another attempt follows|Late\b/);
  await tab.follow('History');
  const [cancellation, attempt] = await tab.page.locator('tbody tr').allInnerTexts();
  assert.match(cancellation, /Cancelled.*No attempt/s);
  assert.doesNotMatch(cancellation + attempt, /Late\b|Attempt 2|A retry follows/);
});

onOneHost(
  'Failed has every kind of failure, and a killed run is not called silent',
  async (t, site) => {
    const child = spawnSite(t, site, async ({ start, say }) => {
      const run = () => new Promise(() => say('begun'));
      await start({
        jobs: [{ id: 'killed', schedule: '@yearly', retryInterrupted: false, run }],
      }).runNow('killed');
    });
    await child.said('begun');
    await child.kill();
    const jobs = [
      { id: 'killed', retryInterrupted: false, run() {} },
      { id: 'slow', timeout: 20, run: untilAborted },
      { id: 'throws', run: fail },
      { id: 'fine', run() {} },
    ];
    const cron = site.start({ jobs: jobs.map((job) => ({ ...job, schedule: '@yearly' })) });
    await eventually(async () => {
      await cron.runDue();
      return (await cron.job('killed')).lastRun;
    });
    for (const { id } of jobs.slice(1)) await cron.runNow(id);
    const tab = await site.visit(cron);
    await tab.follow('History');
    await tab.field('Status').selectOption('Failed');
    await tab.press('Filter');
    assert.deepEqual(await tab.page.locator('.badge').allInnerTexts(), [
      'Failed',
      'Timed out',
      'Interrupted',
    ]);
    await tab.follow('killed');
    await tab.sees('no output had been saved. It may have written some');
  },
);

onEachHost('the times of a job in another zone are given in both zones', async (_t, site) => {
  const job = { id: 'a', schedule: '30 7 * * *', timezone: 'America/New_York', run() {} };
  const cron = site.start({ jobs: [job] });
  await cron.ready();
  await site.runAt(site.now + 24 * 60 * MINUTE, cron);
  const tab = await site.visit(cron);
  for (const [page, day] of [
    ['jobs', 'Wed 7'],
    ['job&id=a', 'Sun 11'],
    [runPage((await cron.runs())[0]), 'Tue 6'],
  ]) {
    await tab.go(page);
    assert.match(
      await tab.text(),
      new RegExp(`${day} Jan, 12:30\\s+${day} Jan, 07:30 in America/New_York`),
    );
  }
  await tab.sees('Times that name no zone are in UTC');
});

onEachHost(
  'a job is marked Overridden only where its page shows the difference',
  async (_t, site) => {
    const description = { '': 'Tidies', de: 'Räumt auf' };
    const cron = site.start({
      jobs: [{ id: 'a', schedule: '@daily', description, args: 1, run() {} }],
    });
    const tab = await site.visit(cron);
    for (const [changes, differences] of [
      [{ retries: 0, schedule: '@daily' }, 0],
      [{ retries: 1 }, 1],
      [{ args: 2 }, 1],
      [{ description: { ...description, de: 'Putzt' } }, 1],
    ]) {
      await cron.edit('a', changes);
      await tab.go('job&id=a');
      const counts = ['Overridden', 'Defined as'].map((text) => tab.page.getByText(text).count());
      assert.deepEqual(
        await Promise.all(counts),
        [differences, differences],
        JSON.stringify(changes),
      );
      await cron.reset('a');
    }
  },
);

onEachHost(
  'Dismiss gives up no more slots than it said, and a retry of them can be stopped',
  async (t, site) => {
    const { cron, bank } = await failedBilling(t, site);
    const tab = await site.visit(cron, {}, STALE);
    await tab.go('job&id=billing');
    bank.refused.add('2026-06');
    await site.runAt(Date.parse('2026-06-02'), cron);
    await eventually(async () => (await cron.job('billing')).failedSlots.count === 3);
    await tab.confirm('Dismiss', 'billing');
    await tab.sees('That would give up 3 failed slots, so nothing was dismissed');

    bank.refused.clear();
    bank.answer = latch();
    await tab.press('Retry billing');
    await eventually(async () => (await cron.job('billing')).running);
    await tab.go('job&id=billing');
    await tab.press('Stop retrying billing');
    bank.answer.resolve();
    await eventually(async () => !(await cron.job('billing')).running);
    await cron.runDue();
    assert.deepEqual(
      bank.billed.filter((month) => /0[46]$/.test(month)),
      [],
    );
    await tab.go('job&id=billing');
    await tab.confirm('Dismiss', 'billing');
    assert.equal((await cron.job('billing')).failedSlots, null);
  },
);

onEachHost('the timeline has the failures that 1,200 later runs would hide', async (_t, site) => {
  const failing = new Set([1, 2, 300]);
  let count = 0;
  const run = () => (failing.has(++count) ? fail() : null);
  const cron = site.start({ jobs: [{ id: 'a', schedule: '* * * * *', catchUp: 'all', run }] });
  await cron.ready();
  for (let batch = 0; batch < 12; batch++) await site.runAt(site.now + 100 * MINUTE, cron);
  await eventually(async () => count === 1200);
  const tab = await site.visit(cron);
  await tab.sees(/At least 503 runs, 3 failed/);
  await tab.sees(/Before .*, only failures/);
  const marks = tab.page.locator('.row a:has(.failed)');
  assert.equal(await marks.count(), 2);
  await checkPage(tab.page);
  await marks.filter({ hasText: 'one of 2' }).click();
  await tab.sees('Only runs that started from');
  assert.equal(await tab.rows(), 2);
});

onEachHost('Run again on a page that is out of date does not repeat a success', async (t, site) => {
  const { cron, bank } = await failedBilling(t, site);
  const [failed] = await cron.runs({ status: 'failed' });
  const tab = await site.visit(cron);
  await tab.go(runPage(failed));
  bank.refused.clear();
  await cron.runNow('billing', { slot: failed.scheduledAt });
  await tab.press('Run again billing');
  await tab.sees('That run has succeeded since');
  assert.deepEqual(bank.billed, ['2026-02', '2026-05', '2026-04']);
});

onEachHost('code that outlives its timeout is shown as stopping', async (_t, site) => {
  const end = latch();
  const cron = site.start({
    jobs: [{ id: 'a', schedule: '@yearly', timeout: 20, run: () => end }],
  });
  await cron.runNow('a');
  const tab = await site.visit(cron);
  await tab.follow('Jobs');
  assert.deepEqual(await tab.page.locator('.badge').allInnerTexts(), ['Stopping', 'Timed out']);
  end.resolve();
  await tab.field('Run now a').waitFor();
});
