import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { ON_SOURCE } from '../support/source.mjs';
import { data, ini, job, site } from './site.mjs';

const fill = (unit) => unit.repeat(Math.floor(10_000_000 / unit.length));
const entities = Array.from(
  { length: 12 },
  (_, n) => `<!ENTITY e${n + 1} "${`&e${n};`.repeat(10)}">`,
);

const script = `
  import { load } from ${JSON.stringify(import.meta.resolve('./site.mjs'))};
  const { jobs, problems } = await load(process.argv[1], { definitions: [process.argv[2]] });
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
  ['deep nesting', 'a.xml', () => fill('<data>'), /^0 jobs .*nested more than/],
  ['an endless tag', 'a.xml', () => `<data ${fill('a="b" ')}/>`, /^0 jobs A tag/],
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
    const { root } = site(t, { [name]: content() });
    const options = [
      '--max-old-space-size=256',
      ON_SOURCE,
      '--input-type=module',
      '-e',
      script,
      root,
      name,
    ];
    assert.match(execFileSync(process.execPath, options, { encoding: 'utf8' }), outcome);
  });
}
