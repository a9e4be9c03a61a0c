import assert from 'node:assert/strict';
import { test } from 'node:test';
import { cronjobsXml, scratchSite } from '../support/site.mjs';

test('<options> match those of the site in any letter case', async (t) => {
  const site = scratchSite(t);
  const jobs = { A: 'module_a', B: 'MODULE_B', C: 'module_c' };
  const elements = Object.entries(jobs).map(([classname, options]) => ({ classname, options }));
  site.write('cronjobs.xml', cronjobsXml(...elements));
  const handlers = { A() {}, B() {}, C() {} };
  const cron = site.start({ handlers, options: ['MODULE_A', 'module_b'] });
  await cron.ready();
  await site.runAt('13:00', cron);
  assert.deepEqual((await cron.runs()).map(({ jobId }) => jobId).sort(), ['A', 'B']);
});
