import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createCron } from '../../src/index.ts';
import { testSite } from '../../src/testing/index.ts';
import { cronjobsXml, scratchSite } from '../support/site.mjs';

class Mailer {
  sent = [];
  /** What a container makes often leads back to itself. */
  container = { mailer: this };
  execute({ args, log }) {
    log(this.sent.push(args));
  }
}

test('an instance serves tasks, jobs in XML and jobs in code, and keeps its this', async (t) => {
  const site = scratchSite(t);
  site.write('cronjobs.xml', cronjobsXml({ classpath: 'lib/Mailer.class.php' }));
  const mailer = new Mailer();
  const jobs = [{ id: 'own', schedule: '@hourly', handler: 'Mailer' }];
  const cron = site.start({ jobs, handlers: { Mailer: mailer }, alerts: { handler: mailer } });
  await cron.runDue();
  await cron.enqueue({ handler: 'Mailer', args: 'first', wait: true });
  await cron.runNow('own');
  assert.equal((await cron.runNow('Mailer')).output, '3');
  assert.equal(mailer.sent[0], 'first');
  assert.deepEqual((await cron.health()).problems, []);
});

test('an instance takes alerts', async (t) => {
  const mailer = new Mailer();
  const jobs = [{ id: 'bad', schedule: '@hourly', retries: 0, run: () => assert.fail('no') }];
  const site = await testSite({ jobs, alerts: { handler: mailer } });
  t.after(() => site.close());
  for (let hour = 0; hour < 5; hour++) await site.advance('1h').visit();
  assert.ok(site.alerts.length > 0);
  assert.deepEqual(mailer.sent, site.alerts);
});

test('an instance that wants a callback, and an object with no execute, are refused', async (t) => {
  const cron = scratchSite(t).start({ handlers: { old: { execute(_job, _done) {} } } });
  await assert.rejects(cron.ready(), /"old" takes a second parameter/);
  assert.match((await cron.enqueue({ handler: 'old', wait: true })).error, /second parameter/);
  assert.throws(() => createCron({ handlers: { mail: {} } }), /instances with execute/);
});
