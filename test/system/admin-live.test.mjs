// Pages that show work under way keep themselves current.
import assert from 'node:assert/strict';
import { spawnSite } from '../support/child.mjs';
import { eventually, latch } from '../support/site.mjs';
import { onEachHost, onOneHost } from './support/admin-hosts.mjs';

/** The job "a" is running, and the test writes its lines and ends it. */
async function runningJob(site, more) {
  const [begun, end] = [latch(), latch()];
  const run = (context) => begun.resolve(context) ?? end;
  const cron = site.start({ jobs: [{ id: 'a', schedule: '@yearly', run }], ...more });
  const { id } = await cron.runNow('a', { wait: false });
  const { log, progress } = await begun;
  return { cron, log, progress, end: end.resolve, runPage: `run&job=a&id=${id}` };
}

/** Gives the page a clock that the test moves. The function tells how often it asked in that time. */
async function withClock({ page, go }, name) {
  await page.clock.install();
  await page.clock.pauseAt(Date.now() + 60_000);
  await page.addInitScript(() => {
    const { fetch } = window;
    window.answers = [];
    window.fetch = (...given) => {
      const answer = fetch(...given).then(async (response) => {
        const text = await response.text();
        return Object.assign(response, { text: () => text });
      });
      window.answers.push(answer);
      return answer;
    };
  });
  await go(name);
  const asked = () => page.evaluate(async () => (await Promise.allSettled(window.answers)).length);
  return async (seconds, step = 1) => {
    const before = await asked();
    for (let passed = 0; passed < seconds; passed += step) {
      await page.clock.runFor(step * 1000);
      await asked();
    }
    return (await asked()) - before;
  };
}

onEachHost(
  'output appears as it is written, and focus, scroll and selection stay',
  async (_t, site) => {
    const { cron, log, progress, end, runPage } = await runningJob(site);
    const tab = await site.visit(cron, {}, { viewport: { width: 800, height: 400 } });
    const { page } = tab;
    await tab.go(runPage);
    await tab.sees('No output so far');
    for (let line = 1; line <= 60; line++) log(`line ${line}.`);
    await tab.sees('line 60.');
    await page.evaluate(() => {
      document.querySelector('button[value=cancelRun]').focus();
      const text = document.querySelector('pre').firstChild;
      getSelection().setBaseAndExtent(text, 0, text, 6);
      scrollTo(0, 500);
    });
    const state = () =>
      page.evaluate(() => [
        document.activeElement.value,
        String(getSelection()),
        Math.round(document.querySelector('pre').getBoundingClientRect().top),
      ]);
    const before = await state();
    assert.deepEqual(before.slice(0, 2), ['cancelRun', 'line 1']);
    log('<b>last</b>');
    progress(1, 4);
    await tab.sees('<b>last</b>');
    await tab.sees('1 of 4');
    assert.deepEqual(await state(), before);
    end();
    await tab.sees('Nothing here is under way any more');
    await tab.sees('Succeeded');
    assert.equal(await tab.field('Cancel run a').count(), 0);
    assert.deepEqual((await state()).slice(1), before.slice(1));
  },
);

onOneHost('the output of a run in another process is still there after a kill', async (t, site) => {
  const child = spawnSite(t, site, async ({ start, say }) => {
    const run = ({ log }) => new Promise(() => say('begun') ?? log('Row 1 is in'));
    await start({ jobs: [{ id: 'a', schedule: '@yearly', retryInterrupted: false, run }] }).runNow(
      'a',
    );
  });
  await child.said('begun');
  const cron = site.start({
    jobs: [{ id: 'a', schedule: '@yearly', retryInterrupted: false, run() {} }],
  });
  const tab = await site.visit(cron);
  await tab.follow('a');
  await tab.sees('Row 1 is in');
  await child.kill();
  await tab.sees('its last lines may be missing');
  await tab.sees('Row 1 is in');
});

onOneHost(
  'an update keeps typed text and open questions, and no button changes its task',
  async (_t, site) => {
    const { cron, progress, end } = await runningJob(site, { handlers: { mail() {} } });
    const tab = await site.visit(cron);
    const pass = await withClock(tab, 'job&id=a');
    await tab.page.getByText('Run a past slot…').click();
    await tab.fill({ Slot: '2026-01' });
    progress(1, 4);
    await pass(4);
    await tab.sees('1 of 4');
    assert.equal(await tab.page.locator(':focus').inputValue(), '2026-01');

    const runAt = new Date(site.now + 30_000);
    await cron.enqueueMany(['t1', 't2', 't3'].map((id) => ({ id, handler: 'mail', runAt })));
    await tab.go('queue');
    await tab.fill({ Group: 'half' });
    await tab.field('Run now t2').focus();
    await cron.cancelTask('t1');
    await pass(4);
    assert.equal(await tab.field('Run now t1').count(), 0);
    assert.equal(await tab.page.locator(':focus').getAttribute('aria-label'), 'Run now t2');
    assert.equal(await tab.field('Group').inputValue(), 'half');

    await tab.field('Cancel… t3').click();
    await cron.cancelTasks({});
    await pass(6);
    await tab.sees('What you have selected or opened is not being updated');
    assert.ok(await tab.field('Yes, cancel t3').isVisible());
    await tab.field('Cancel… t3').click();
    assert.equal(await pass(6), 0);
    await tab.sees('No waiting tasks');
    end();
  },
);

onOneHost('no row moves while the pointer is going to a button', async (_t, site) => {
  const cron = site.start({ handlers: { mail() {} } });
  const runAt = new Date(site.now + 30_000);
  await cron.enqueueMany(['t1', 't2'].map((id) => ({ id, handler: 'mail', runAt })));
  const tab = await site.visit(cron);
  const pass = await withClock(tab, 'queue');
  await cron.cancelTask('t1');
  await pass(0.5, 0.5);
  await tab.field('Run now t2').hover();
  assert.equal(await pass(0.5, 0.5), 1);
  assert.equal(await tab.rows(), 3);
  await pass(4);
  assert.equal(await tab.rows(), 2);
});

onOneHost(
  'nothing is asked for while the tab is hidden or paused, or after the end',
  async (_t, site) => {
    const { cron, end, runPage } = await runningJob(site);
    const tab = await site.visit(cron);
    const pass = await withClock(tab, runPage);
    const hide = (value) =>
      tab.page.evaluate((value) => {
        Object.defineProperty(document, 'hidden', { value, configurable: true });
        document.dispatchEvent(new Event('visibilitychange'));
      }, value);
    assert.equal(await pass(10), 5);
    await hide(true);
    assert.equal(await pass(20), 0);
    await hide(false);
    assert.equal(await pass(1), 1);
    await tab.page.getByText('Pause updates').click();
    assert.equal(await pass(20), 0);
    await tab.page.getByText('Resume updates').click();

    await tab.page.context().setOffline(true);
    await pass(4);
    await tab.sees('could not be updated');
    await tab.page.context().setOffline(false);
    await pass(12);
    await tab.sees('keeps itself current');

    await tab.page.clock.fastForward('30:00');
    await pass(1);
    assert.ok((await pass(60, 5)) <= 2, 'It slows down while nobody touches it');
    await tab.page.clock.fastForward('31:00');
    assert.equal(await pass(60, 5), 0);
    await tab.page.getByText('Resume updates').click();
    end();
    await eventually(async () => !(await cron.job('a')).running);
    assert.equal(await pass(20), 1);
    await tab.go('jobs');
    assert.equal(await pass(20), 0);
  },
);

onOneHost(
  'with no JavaScript, a page reloads only on request and until the run ends',
  async (_t, site) => {
    const { cron, end, runPage } = await runningJob(site);
    const tab = await site.visit(cron, {}, { javaScriptEnabled: false });
    const reloads = () => tab.page.locator('meta[http-equiv=refresh]').count();
    await tab.go(runPage);
    assert.equal(await reloads(), 0);
    await tab.follow('Refresh every 5 seconds');
    assert.equal(await reloads(), 1);
    end();
    await tab.sees('Succeeded');
    assert.equal(await reloads(), 0);
  },
);
