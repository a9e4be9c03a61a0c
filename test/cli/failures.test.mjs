import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { BILLING, failedBilling, IN_MAY } from '../support/billing.mjs';
import { cliSite } from './support.mjs';

/** March and April have failed. In the config, the job's code is `body`. */
async function shop(t, body = '', more = '', now = IN_MAY) {
  const site = cliSite(t);
  const billing = await failedBilling(t, site);
  const job = `{ ...${JSON.stringify(BILLING)}, ${more} run: function bill({ scheduledAt }) { ${body} } }`;
  site.config(`now: () => ${now}, jobs: [${job}]`);
  return billing;
}

describe('failures', { concurrency: 2 }, () => {
  test('list and doctor name the failed slots, and retry runs them in order', async (t) => {
    const { site } = await shop(t);
    const { stdout, stderr } = await site.cli('list');
    assert.match(
      stdout,
      /\| 2 failed slots, from 2026-03-01 00:00:00 \(Europe\/Berlin\) to 2026-04/,
    );
    assert.match(stderr, /visitcron retry JOB/);
    assert.match((await site.failure('doctor')).problems[0].message, /"visitcron retry"/);
    const { ok, runs, job } = await site.json('retry', 'billing');
    assert.deepEqual(
      [ok, job.failedSlots, runs.map(({ scheduledAt }) => scheduledAt)],
      [true, null, ['2026-02-28T23:00:00.000Z', '2026-03-31T22:00:00.000Z']],
    );
    assert.match((await site.failure('retry', 'billing')).error, /no failed slots.*visitcron run/);
    assert.match((await site.failure('retry', 'biling')).error, /no job "biling".*billing/);
  });

  test('retry fails while a slot is left, and dismiss gives that up', async (t) => {
    const { site } = await shop(t, `if (scheduledAt.getUTCMonth() === 2) throw new Error('no');`);
    const { code, stdout } = await site.cli('retry', 'billing');
    assert.equal(code, 1);
    assert.match(stdout, /2 runs; 1 failed.\nIt still has 1 failed slot, 2026-04-01/);
    assert.match(await site.text('list'), /\| Failure: no\n/);
    assert.doesNotMatch(await site.text('log'), /at .*bill /);
    assert.match(await site.text('log', '--stack'), /\| +at .*bill .*visitcron\.config\.mjs:\d+/);
    assert.match((await site.cli('dismiss', 'billing')).stderr, /Given up: 1 failed slot, 2026-04/);
    assert.equal((await site.json('doctor')).ok, true);
  });

  test('a slot that waits for its next attempt is said to', async (t) => {
    const { site } = await shop(t, `throw new Error('no');`, 'retries: 1,');
    const { code, stdout } = await site.cli('retry', 'billing');
    assert.equal(code, 1);
    assert.match(stdout, /by hand, will be retried\n.*goes on at a later trigger/s);
  });

  test('retry runs no slot that is merely due', async (t) => {
    const { site } = await shop(t, '', '', Date.parse('2026-08-10'));
    const { runs, job } = await site.json('retry', 'billing');
    assert.deepEqual([runs.length, job.backlog?.slots], [2, 3]);
  });

  test('retry --no-wait leaves the runs to the site', async (t) => {
    const { site, cron, bank } = await shop(t, `throw new Error('not here');`);
    assert.equal((await site.json('retry', 'billing', '--no-wait')).failedSlots.count, 2);
    bank.refused.clear();
    await cron.runDue();
    assert.deepEqual(bank.billed, ['2026-02', '2026-05', '2026-03', '2026-04']);
  });

  test('run --slot reads its time in the job’s zone', async (t) => {
    const { site, cron } = await shop(t);
    const { stdout, stderr } = await site.cli('run', 'billing', '--slot', '2026-04-01');
    assert.match(stdout, /succeeded .* billing, for 2026-03-31 22:00:00, by hand/);
    assert.match(stderr, /job’s zone, Europe\/Berlin/);
    for (const [reason, ...args] of [
      [/no slot at 2026-03-02T00:00:00 \(Europe\/Berlin\)/, 'billing', '--slot', '2026-03-02'],
      [/--slot.*real date/, 'billing', '--slot', 'March'],
      [/cannot be used with/, '--due', '--slot', '2026-03-01'],
    ]) {
      assert.match((await site.failure('run', ...args)).error, reason);
    }
    await cron.runDue();
    assert.equal((await cron.job('billing')).failedSlots.count, 1);
  });
});
