// What an owner with no shell does on the admin page when much has failed.
import assert from 'node:assert/strict';
import { scratchHost, taskIds } from '../identity/host.mjs';
import { eventually, HOUR } from '../support/site.mjs';
import { onEachHost, onOneHost } from './support/admin-hosts.mjs';
import { checkPage, listen } from './support/browser.mjs';

/** Its handlers throw while `outage.isOn`. */
function siteInOutage(site, options) {
  const outage = { isOn: true, done: [] };
  function callTheBank({ id, args, scheduledAt }) {
    if (outage.isOn) throw new Error('The bank is down');
    outage.done.push({ id, args, scheduledAt });
  }
  const jobs = [{ id: 'bill', schedule: '0 13 * * *', args: { key: 'hush' }, run: callTheBank }];
  const cron = site.start({ jobs, handlers: { mail: callTheBank, sms: callTheBank }, ...options });
  async function addFailed(length, task) {
    const failed = await cron.countTasks({ state: 'failed' });
    await cron.enqueueMany(Array.from({ length }, () => task));
    await eventually(async () => (await cron.countTasks({ state: 'failed' })) === failed + length);
  }
  return { cron, outage, addFailed };
}

onEachHost(
  'Retry all and Cancel all act on what the filter shows, and count it',
  async (_t, site) => {
    const { cron, outage, addFailed } = siteInOutage(site);
    await addFailed(200, { handler: 'mail' });
    await addFailed(3, { handler: 'sms' });
    await addFailed(1, { handler: 'sms', group: 'a&b "c"' });
    await addFailed(1, { handler: 'mail', group: 'other' });
    await cron.enqueue({ handler: 'sms', runAt: new Date(site.now + HOUR) });
    const tab = await site.visit(cron);
    await tab.follow('205 failed');
    await tab.follow('4 failed: sms');
    assert.equal(await tab.page.getByText('The bank is down').count(), 4);
    await checkPage(tab.page);
    await tab.follow('a&b "c"');
    await tab.follow('Cancel all…');
    await tab.sees('Cancel 1 failed task in the group “a&b "c"”?');
    await checkPage(tab.page);
    await tab.press('Yes, cancel 1 task');
    await tab.sees('1 task was cancelled');

    await tab.field('Handler').selectOption('sms');
    await tab.fill({ Group: '' });
    await tab.press('Filter');
    await tab.follow('Cancel all…');
    await addFailed(2, { handler: 'sms' });
    await tab.press('Yes, cancel 3 tasks');
    await tab.sees('More tasks match than when you were asked');
    await tab.sees('Cancel 5 failed tasks of the handler “sms”, and any that come meanwhile?');
    await tab.press('Yes, cancel all of them');
    await tab.sees('5 tasks were cancelled');
    assert.equal(await cron.countTasks({ handler: 'sms' }), 1);

    outage.isOn = false;
    await tab.follow('Queue');
    await tab.follow('201 failed: mail');
    await tab.follow('Retry all…');
    await tab.press('Yes, retry 201 tasks');
    await tab.sees('201 tasks were queued again');
    await eventually(() => outage.done.length === 201);
    await tab.page.getByRole('link', { name: 'Waiting 0', exact: true }).waitFor();
    await tab.page.getByRole('link', { name: 'Running 0', exact: true }).waitFor();
  },
);

onEachHost(
  'the queue gives the limits of a handler, and says what they hold back',
  async (_t, site) => {
    const limits = { mail: { concurrency: 2, rate: '3/1h' } };
    const { cron, outage } = siteInOutage(site, { limits });
    outage.isOn = false;
    await cron.enqueueMany(Array.from({ length: 5 }, () => ({ handler: 'mail' })));
    await eventually(async () => (await cron.countTasks()) === 2);
    const tab = await site.visit(cron);
    await tab.follow('Queue');
    assert.match(
      await tab.text(),
      /mail\s+2\s+0\s+0\s+2 at once, rate 3\/1h\s+Rate used up. The next may start in 1h/,
    );
    assert.equal(await tab.page.getByText('Held by its handler’s rate').count(), 2);
    assert.equal(await tab.page.getByText('keeps itself current').count(), 0);
  },
);

onEachHost('arguments and the path of a URL are sent only on request', async (t, site) => {
  const port = await listen(t, (_, response) => response.writeHead(500).end());
  const { cron, addFailed } = siteInOutage(site);
  await addFailed(1, { id: 'm', handler: 'mail', args: { key: '<b>hush</b>' } });
  await addFailed(1, { id: 'u', url: `http://127.0.0.1:${port}/hooks/hush?x=hush`, retries: 0 });
  const tab = await site.visit(cron);
  for (const page of [
    'overview',
    'problems',
    'jobs',
    'history',
    'queue&state=failed',
    'cancel-all&state=failed',
    'run&id=m',
    'run&id=u',
  ]) {
    await tab.go(page);
    assert.doesNotMatch(await tab.page.content(), /hush/, page);
  }
  for (const [page, what, secret] of [
    ['task&id=u', 'whole address', '/hooks/hush?x=hush'],
    ['job&id=bill', 'arguments', '"key": "hush"'],
    ['task&id=m', 'arguments', '"key": "<b>hush</b>"'],
  ]) {
    await tab.go(page);
    assert.doesNotMatch(await tab.page.content(), /hush/, page);
    await tab.follow(`Show the ${what}`);
    await tab.sees(secret);
  }
  await tab.sees(/at .*callTheBank/);
  await checkPage(tab.page);
});

onEachHost('Run again repeats a failed slot, a run by hand and a task', async (_t, site) => {
  const { cron, outage, addFailed } = siteInOutage(site);
  await cron.ready();
  await site.runAt('13:00', cron);
  const slot = await eventually(async () => (await cron.job('bill')).lastRun);
  site.now += HOUR;
  const byHand = await cron.runNow('bill');
  await addFailed(1, { id: 'm', handler: 'mail', args: 7 });
  outage.isOn = false;
  const tab = await site.visit(cron);
  for (const [page, target] of [
    [`run&job=bill&id=${slot.id}`, 'bill'],
    [`run&job=bill&id=${byHand.id}`, 'bill'],
    ['run&id=m', 'm'],
  ]) {
    const before = outage.done.length;
    await tab.go(page);
    await tab.press(`Run again ${target}`);
    await eventually(async () => outage.done.length > before && !(await cron.job('bill')).running);
    await tab.page.locator('.badge', { hasText: 'Succeeded' }).first().waitFor();
    assert.equal(await tab.field(`Run again ${target}`).count(), 0);
  }
  const [again, , task] = outage.done;
  assert.deepEqual([again.id, again.scheduledAt, task.args], [slot.id, slot.scheduledAt, 7]);
  assert.equal(outage.done.length, 3);
});

onEachHost('a test alert says on which channel it failed', async (t, site) => {
  const got = [];
  let status = 200;
  const port = await listen(t, async (request, response) => {
    got.push(JSON.parse(Buffer.concat(await request.toArray())).state);
    response.writeHead(status).end();
  });
  const cron = site.start({
    handlers: { tell() {} },
    alerts: { url: `http://127.0.0.1:${port}/hush`, handler: 'tell' },
  });
  const tab = await site.visit(cron);
  await tab.press('Send a test alert');
  await tab.sees('A test alert was sent to a URL and to a handler.');
  status = 403;
  await tab.press('Send a test alert');
  assert.match(
    await tab.page.getByRole('alert').innerText(),
    /could not be sent to a URL .*403.* was sent to a handler/,
  );
  assert.doesNotMatch(await tab.page.content(), /hush/);
  assert.deepEqual(got, ['test', 'test']);
});

for (const [verb, notice, left] of [
  ['Take over', 'It held 0 jobs, 1 task and 0 runs', ['left']],
  ['Dismiss', 'no longer reported', []],
]) {
  onOneHost(`"${verb}" of a former store asks, and says what it did`, async (t, site) => {
    const host = scratchHost(t, site);
    await host.leaveTask(host.deploy('old'));
    const former = await host.storeOf('old');
    const cron = host.open(host.deploy('new'));
    const tab = await site.visit(cron);
    await tab.sees('No alert is sent when something goes wrong');
    await checkPage(tab.page);
    await tab.go('overview');
    await tab.confirm(verb, former);
    await tab.sees(notice);
    assert.doesNotMatch(await tab.text(), /Needs attention/);
    assert.deepEqual(await taskIds(cron), left);
  });
}
