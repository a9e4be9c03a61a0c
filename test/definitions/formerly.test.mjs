import assert from 'node:assert/strict';
import { test } from 'node:test';
import { parseJob } from '../../src/definitions/job-input.ts';
import { data, site } from './site.mjs';

const inCode = (id, formerly) => ({ id, formerly, schedule: '@daily', run() {} });
const inXml = (attributes) =>
  data(`<cronjob ${attributes}><classname>A</classname><expression>@daily</expression></cronjob>`);

test('formerly is a name or an array of names', () => {
  const read = (formerly) => parseJob(inCode('new', formerly), '/site').formerly;
  assert.deepEqual(read(undefined), []);
  assert.deepEqual(read('old one'), ['old one']);
  assert.deepEqual(read(['a', 'b', 'a']), ['a', 'b']);
  for (const bad of ['', [''], [1], 7, null, ['a\n'], 'x'.repeat(201)]) {
    assert.throws(() => read(bad), /formerly must/);
  }
  assert.throws(() => read(['a', 'new']), /formerly holds the job's own id/);
});

test("in XML it is a list, and a package's names get its prefix", async (t) => {
  const { jobs } = await site(t, {
    'cronjobs.xml': inXml('name="new" formerly=" a, b c/d"'),
    'node_modules/shop/package.json': '{ "name": "shop", "cronjobs": "cronjobs.xml" }',
    'node_modules/shop/cronjobs.xml': inXml('name="new" formerly="a shop/b"'),
  }).load({ packages: ['shop'] });
  assert.deepEqual(Object.fromEntries(jobs.map(({ id, formerly }) => [id, formerly])), {
    new: ['a', 'b', 'c/d'],
    'shop/new': ['shop/a', 'shop/b'],
  });
});

test('a job is not loaded while another has or claims its former id', async (t) => {
  const { jobs, problems } = await site(t, {
    'cronjobs.xml': inXml('name="one" formerly="gone"'),
  }).load({ jobs: [inCode('two', 'gone'), inCode('three', 'kept'), inCode('kept', 'older')] });
  assert.deepEqual(
    jobs.map(({ id }) => id),
    ['kept'],
  );
  const errors = problems.filter(({ kind }) => kind === 'definition');
  assert.deepEqual(
    errors.map(({ level, jobId }) => `${level} ${jobId}`),
    ['error one', 'error two', 'error three'],
  );
  assert.match(errors[1].message, /"gone", which job "one" at .*cronjobs.xml:\d+ names too/);
  assert.match(errors[2].message, /"kept", which job "kept" in code still has as its id/);
});

test('a former id is not forgotten by a delete, since its state is to move', async (t) => {
  const deletes = '<delete><cronjob name="old"/><cronjob name="other"/></delete></data>';
  const xml = inXml('name="new" formerly="old"').replace('</data>', deletes);
  assert.deepEqual((await site(t, { 'cronjobs.xml': xml }).load()).deleted, ['other']);
});
