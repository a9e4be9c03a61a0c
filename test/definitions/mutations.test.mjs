import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { readJobDocument } from '../../src/definitions/job-document.ts';
import { fixture, site } from './site.mjs';

const scraps = [
  ...'<>&"\'=/\\[]\n\0 *-0é',
  '<![CDATA[',
  ']]>',
  '<!--',
  '-->',
  '<?',
  '<!DOCTYPE a [',
  '&#0;',
  '&#x110000;',
  '<a>',
  '</a>',
  '<__proto__/>',
  ' constructor="x"',
  '99999999999999999999',
  '../',
  '[SCHED]',
];
const edits = fc.array(
  fc.tuple(fc.nat(), fc.constantFrom(0, 0, 1, 3, 40, 9999), fc.constantFrom('', ...scraps)),
  { minLength: 1, maxLength: 3 },
);

function mutate(sample, changes) {
  return changes.reduce((bytes, [position, length, scrap]) => {
    const at = position % (bytes.length + 1);
    return Buffer.concat([bytes.subarray(0, at), Buffer.from(scrap), bytes.subarray(at + length)]);
  }, sample);
}

function assertLocated(problems, bytes) {
  const lines = bytes.toString('latin1').split('\n').length;
  for (const { file, line, message } of problems) {
    assert.ok(file && line >= 1 && line <= lines, JSON.stringify({ file, line, message }));
    assert.doesNotMatch(
      message,
      /Cannot read prop|is not a function|is not iterable|call stack|returned undefined/,
    );
  }
}

for (const name of [
  'wcf/cronjobs.xml',
  'wcf/cronjob.xml',
  'package/package.xml',
  'badblue/EXT.INI',
]) {
  test(`a mutated ${name} gives jobs or a located problem`, async (t) => {
    const { load, write } = site(t, {
      'package/acp/cronjob.xml': fixture('package/acp/cronjob.xml'),
    });
    const sample = fixture(name);
    await fc.assert(
      fc.asyncProperty(edits, async (changes) => {
        const bytes = mutate(sample, changes);
        write(name, bytes);
        assertLocated((await load({ definitions: [name] })).problems, bytes);
      }),
      { seed: 8, numRuns: 400 },
    );
  });
}

test('a mutated job document gives a task or a located error', async () => {
  const sample = fixture('job-documents/greeting.xml');
  await fc.assert(
    fc.asyncProperty(edits, async (changes) => {
      const bytes = mutate(sample, changes);
      const { task, problems } = await readJobDocument(bytes, 'job.xml', '/site');
      assertLocated(problems, bytes);
      assert.equal(
        task === null,
        problems.some(({ level }) => level === 'error'),
      );
    }),
    { seed: 8, numRuns: 1500 },
  );
});
