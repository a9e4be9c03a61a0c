import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { checkDefinitions } from '../../dist/tools.js';
import { data, ids, ini, job, site } from './site.mjs';

const fill = (unit) => unit.repeat(Math.floor(10_000_000 / unit.length));
const entities = Array.from(
  { length: 12 },
  (_, n) => `<!ENTITY e${n + 1} "${`&e${n};`.repeat(10)}">`,
);

// The thread that parses a large document starts from a built file, so these run on dist/.
const script = `
  import { checkDefinitions } from ${JSON.stringify(import.meta.resolve('../../dist/tools.js'))};
  const { jobs, problems } = await checkDefinitions(process.argv[1], { findCode: false, count: 0 });
  console.log(jobs.length, 'jobs', problems[0]?.message ?? '');`;

for (const [what, name, content, outcome] of [
  ['a file over 10 MB', 'a.xml', () => ' '.repeat(11e6), /^0 jobs .*10 MB/],
  [
    'an entity bomb',
    'a.xml',
    () =>
      `<!DOCTYPE data [<!ENTITY e0 "x">${entities.join('')}]>${data(job('A', '<description>&e12;</description>'))}`,
    /^0 jobs .*&e12;/,
  ],
  [
    'deep nesting',
    'a.xml',
    () => '<a>'.repeat(1e6) + '</a>'.repeat(1e6),
    /^0 jobs .*nested more than/,
  ],
  ['nesting with no end', 'a.xml', () => fill('<data>'), /^0 jobs .*ends before/],
  ['an endless tag', 'a.xml', () => `<data ${fill('a="b" ')}/>`, /^0 jobs .*endless tag/],
  ['a long tag', 'a.xml', () => `<data a="${'b'.repeat(17_000)}"/>`, /^0 jobs A tag has over/],
  [
    '10 MB of text',
    'a.xml',
    () => data(job('A', `<description>${fill('word ')}</description>`)),
    /^1 jobs $/m,
  ],
  ['10 MB of empty elements', 'a.xml', () => data(fill('<a/>')), /^0 jobs .*elements/],
  [
    '10 MB of jobs',
    'a.xml',
    () =>
      data(
        Array.from({ length: 25_000 }, (_, n) =>
          job(`J${n}`, `<description>${'x'.repeat(270)}</description>`),
        ).join('\n'),
      ),
    /^25000 jobs $/m,
  ],
  ['a 10 MB value', 'a.xml', () => data(job('A', '', fill('12 '))), /^0 jobs .*4096 characters/],
  ['too many jobs', 'a.xml', () => data('<cronjob/>'.repeat(50_001)), /^0 jobs .*50000 jobs/],
  ['a 10 MB line', 'a.ini', () => ini(`a=${fill('" ')}`), /^0 jobs .*characters/],
]) {
  test(`${what} is dealt with under a 256 MB heap`, (t) => {
    const file = site(t, { [name]: content() }).path(name);
    const options = ['--max-old-space-size=256', '--input-type=module', '-e', script, file];
    assert.match(execFileSync(process.execPath, options, { encoding: 'utf8' }), outcome);
  });
}

test('the event loop turns while a large document is parsed', (t) => {
  // One element of text has no jobs between which to pause, so only a thread keeps the loop turning.
  const file = site(t, { 'a.xml': data(fill('text ').slice(0, 2e6)) }).path('a.xml');
  const counting = `
    let turns = 0;
    (function turn() { turns++; setImmediate(turn); })();
    ${script}
    console.log(turns);
    process.exit();`;
  const output = execFileSync(process.execPath, ['--input-type=module', '-e', counting, file]);
  assert.ok(Number(String(output).split('\n')[1]) > 100, String(output));
});

test('a large document is read where its thread cannot start, as from the source', async (t) => {
  const jobs = Array.from({ length: 1000 }, (_, n) => job(`J${n}`)).join('\n');
  const { load, path } = site(t, { 'cronjobs.xml': data(`${jobs}\n<oops/>`) });
  const inPlace = await load();
  const inThread = await checkDefinitions(path('cronjobs.xml'), { findCode: false });
  assert.deepEqual([ids(inThread), inThread.problems], [ids(inPlace), inPlace.problems]);
  assert.deepEqual([inPlace.jobs.length, inPlace.problems[0].line], [1000, 1003]);
});
