import assert from 'node:assert/strict';
import { test } from 'node:test';
import { failedBilling } from '../support/billing.mjs';
import { eventually, HOUR, latch, scratchSite } from '../support/site.mjs';
import { client } from './client.mjs';

const JOB = '?page=job&id=billing';
const failedCount = async (cron) => (await cron.job('billing')).failedSlots?.count ?? 0;

test('the list and the job show failed slots in the job’s zone, and the error as text', async (t) => {
  const { cron, site, bank } = await failedBilling(t);
  const { send } = client(cron);
  const [first, last] = ['03', '04'].map((month) => `2026-${month}-01 00:00:00 (Europe/Berlin)`);
  assert.ok((await send('?page=jobs')).text.includes(`2 failed slots, from ${first} to ${last}`));
  assert.ok((await send(JOB)).text.includes(`First ${first} Last ${last}`));
  assert.match((await send('')).text, /from 2026-03-01T00:00:00 \(Europe\/Berlin\).*admin page/);
  const [, toRun] = /First<\/dt><dd><a href="([^"]*)/.exec((await send(JOB)).body);
  assert.match((await send(toRun.replaceAll('&amp;', '&'))).text, /refused 2026-03/);

  bank.refused.add('2026-06');
  await site.runAt(Date.parse('2026-06-02'), cron);
  for (const query of ['?page=jobs', JOB]) {
    const { text, body } = await send(query);
    assert.match(text, /3 failed slots.*<b>The bank<\/b> refused 2026-06.* Retry Dismiss…/);
    assert.doesNotMatch(body, /<b>The bank/);
  }
});

test('Retry answers before the runs have ended', async (t) => {
  const { cron, bank } = await failedBilling(t);
  const { post, send } = client(cron);
  bank.refused.clear();
  bank.answer = latch();
  const { headers } = await post({ do: 'retryFailed', target: 'billing' }, JOB);
  assert.match(
    (await send(headers.location)).text,
    /retry of the failed slots was asked for.*2 failed slots/,
  );
  bank.answer.resolve();
  await eventually(async () => (await failedCount(cron)) === 0);
  assert.deepEqual(bank.billed, ['2026-02', '2026-05', '2026-03', '2026-04']);
  assert.doesNotMatch((await send(JOB)).text, /failed slot|Dismiss/);
  assert.equal((await post({ do: 'retryFailed', target: 'billing' }, JOB)).status, 409);
});

test('Dismiss gives the slots up, and no such form works without its token', async (t) => {
  const { cron, bank } = await failedBilling(t);
  const { post, send } = client(cron);
  for (const name of ['retryFailed', 'dismissFailed', 'runSlot']) {
    const fields = { do: name, target: 'billing', slot: '2026-02-01', token: '' };
    assert.equal((await post(fields, JOB)).status, 403);
  }
  assert.equal(await failedCount(cron), 2);
  const { headers } = await post({ do: 'dismissFailed', target: 'billing' }, JOB);
  assert.match((await send(headers.location)).text, /failures of the job were dismissed/);
  assert.equal((await cron.health()).ok, true);
  assert.deepEqual(bank.billed, ['2026-02', '2026-05']);
});

test('a past slot is typed in the job’s zone, and a wrong one is shown again', async (t) => {
  const { cron, bank } = await failedBilling(t);
  const { post } = client(cron);
  const runSlot = (slot) => post({ do: 'runSlot', target: 'billing', slot }, JOB);
  bank.refused.clear();
  for (const [slot, status, reason] of [
    ['', 400, /Slot.*real date and time/],
    ['2026-03-02', 409, /no slot at .* before that is 2026-03-01T00:00/],
    ['2026-09-01', 409, /has not come yet/],
  ]) {
    const refusal = await runSlot(slot);
    assert.equal(refusal.status, status);
    assert.match(refusal.text, reason);
    assert.match(refusal.body, new RegExp(`<details class="confirm" open>.*value="${slot}"`));
  }
  assert.equal((await runSlot('2026-04-01 00:00')).status, 303);
  await eventually(async () => (await failedCount(cron)) === 1);
  assert.deepEqual(bank.billed, ['2026-02', '2026-05', '2026-04']);
});

test('in a pause, Retry is locked and says why', async (t) => {
  const { cron } = await failedBilling(t);
  await cron.pause();
  const { body } = await client(cron).send(JOB);
  assert.match(body, /disabled aria-label="Retry billing" title="Everything is paused."/);
  assert.doesNotMatch(body, /value="(retryFailed|runSlot)"/);
});

test('a run shows its stack as text, and whether a retry follows', async (t) => {
  const site = scratchSite(t);
  const run = function chargeCard() {
    throw new Error('<img src=x>');
  };
  const cron = site.start({ jobs: [{ id: 'a', schedule: { every: '1d' }, retries: 1, run }] });
  await cron.runDue();
  await site.runAt(site.now + HOUR, cron);
  const { send } = client(cron);
  const [{ id }] = await cron.runs();
  const { text, body } = await send(`?${new URLSearchParams({ page: 'run', job: 'a', id })}`);
  assert.match(text, /Attempt 2 .*No attempt follows.*Attempt 1 .*Another attempt follows/);
  assert.match(text, /Stack Error: <img src=x> at .*chargeCard .*failures\.test\.mjs:\d+/);
  assert.doesNotMatch(body, /<img/);
  const job = await send('?page=job&id=a');
  assert.match(job.text, /Failure .*Last error <img src=x> .* Dismiss /);
  assert.doesNotMatch(job.body, /retryFailed/);
});

test('repeated skips are dismissed from the overview', async (t) => {
  const site = scratchSite(t);
  const cron = site.start({
    jobs: [{ id: 'a', schedule: '0 * * * *', catchUp: 'skip', run() {} }],
  });
  await cron.ready();
  for (const time of ['13:30', '14:30', '15:30']) await site.runAt(time, cron);
  const { send, post } = client(cron);
  const { text, body } = await send('');
  assert.match(text, /Skipped error: Job "a" was skipped 3 times/);
  assert.match(body, /value="dismissFailed" class="" aria-label="Dismiss a"/);
  await post({ do: 'dismissFailed', target: 'a' });
  assert.match((await send('')).text, /Healthy/);
});
