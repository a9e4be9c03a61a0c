import assert from 'node:assert/strict';
import { test } from 'node:test';
import { readJobDocument } from '../../src/definitions/job-document.ts';
import { cliSite } from '../cli/support.mjs';
import { cronjobsXml, scratchSite } from '../support/site.mjs';

const ROUNDED = '{"order": 12345678901234567891}';
const REFUSAL = /12345678901234567891 would be rounded/;

const read = (args) =>
  readJobDocument(Buffer.from(`<job><handler>a</handler><args>${args}</args></job>`), 'a.xml', '/');

test('a job document refuses a number that would be rounded, and no other', () => {
  assert.match(read(ROUNDED).problems[0].message, REFUSAL);
  const exact = ['\\"12345678901234567891', 2 ** 64, -(2 ** 53), 1e300, 0.12345678901234568];
  assert.deepEqual(read(JSON.stringify(exact)).task.args, exact);
});

test('so does a definition file', async (t) => {
  const site = scratchSite(t);
  site.write('cronjobs.xml', cronjobsXml({ classname: 'A', args: ROUNDED }));
  await assert.rejects(site.start({ handlers: { A() {} } }).ready(), REFUSAL);
});

test('so does --args', async (t) => {
  const site = cliSite(t);
  site.config();
  assert.match((await site.failure('queue', 'add', 'a', '--args', ROUNDED)).error, REFUSAL);
});

test('a broken file of tasks is refused at once, and is not quoted', {
  timeout: 30_000,
}, async (t) => {
  const site = cliSite(t);
  site.config();
  for (const text of ['{"args": {"key": hunter2}}', `{"args": "hunter2${'\\"'.repeat(5e6)}`]) {
    const { error } = await site.failure('queue', 'add', 'a', '--file', site.write('t.json', text));
    assert.match(error, /line 1: .*not valid JSON/);
    assert.doesNotMatch(error, /hunter2/);
  }
});
