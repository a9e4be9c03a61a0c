import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { JOB_ELEMENTS } from '../../src/definitions/wcf-job.ts';

const root = join(import.meta.dirname, '../..');
const read = (path) => readFileSync(join(root, path), 'utf8');
const canonical = ['wcf/cronjobs.xml', 'wcf/cronjob.xml', 'package/acp/cronjob.xml'];

function xmllint(input) {
  const options = ['--noout', '--nonet', '--dtdvalid', '../../cronjobs.dtd', '-'];
  const result = spawnSync('xmllint', options, {
    cwd: join(root, 'fixtures/wcf'),
    input,
    encoding: 'utf8',
  });
  assert.ifError(result.error);
  return result;
}

for (const file of canonical) {
  test(`${file} is valid by the DTD`, () => {
    const { status, stderr } = xmllint(read(`fixtures/${file}`));
    assert.equal(status, 0, stderr);
  });
}

for (const [right, wrong, complaint] of [
  ['timeout>', 'timeOut>', /timeOut/],
  ['type="random"', 'type="rare"', /rare/],
  ['import>', 'delete>', /content does not follow/],
]) {
  test(`the DTD rejects ${wrong} in place of ${right}`, () => {
    const { status, stderr } = xmllint(read('fixtures/wcf/cronjob.xml').replaceAll(right, wrong));
    assert.notEqual(status, 0);
    assert.match(stderr, complaint);
  });
}

test('the DTD and the fixtures have every element that the reader knows', () => {
  const known = [...JOB_ELEMENTS.keys()].sort();
  const declared = [...read('cronjobs.dtd').matchAll(/<!ELEMENT (\w+) \(#PCDATA\)>/g)];
  assert.deepEqual(declared.map((match) => match[1]).sort(), known);
  const fixtures = canonical.map((file) => read(`fixtures/${file}`)).join('');
  assert.deepEqual(
    known.filter((name) => !fixtures.includes(`</${name}>`)),
    [],
  );
});
