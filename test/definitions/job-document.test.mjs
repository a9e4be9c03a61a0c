import assert from 'node:assert/strict';
import { resolve } from 'node:path';
import { test } from 'node:test';
import fc from 'fast-check';
import { readJobDocument } from '../../src/definitions/job-document.ts';
import { writeJobDocument } from '../../src/definitions/job-document-writer.ts';
import { parseTask } from '../../src/definitions/task-input.ts';
import { assertProblem, fixture } from './site.mjs';

const root = resolve('/site');
const read = (content) => readJobDocument(Buffer.from(content), 'job.xml', root);

test('an ISO-8859-1 document becomes a task', async () => {
  const { task, wait, problems } = await read(fixture('job-documents/greeting.xml'));
  const { action, ...rest } = task;
  assert.deepEqual([wait, problems, action.language], [false, [], 'javascript']);
  assert.match(action.script, /^for \(var i = 0; i < ScriptQ/);
  assert.deepEqual(rest, {
    id: 'greeting-1',
    group: 'mail',
    description: 'Grüße',
    runAt: 0,
    debounce: null,
    maxWait: null,
    timeout: 8000,
    retries: 2,
    retryDelay: 30_000,
    retryInterrupted: true,
    isolate: false,
    priority: 3,
    args: ['Müller', '007', '"tea" & cake'],
  });
});

test("a document has ScriptQ's defaults, and empty elements count as missing", async () => {
  const { task, wait } = await read(
    '<JOB><Script>x</Script><id/><language></language><async>No</async></JOB>',
  );
  assert.deepEqual(
    [task.action.language, task.timeout, task.retryDelay, task.priority, task.id, wait],
    ['vbscript', 5000, 60_000, 2, null, true],
  );
});

test('a value keeps inner space, and outer space that is in CDATA', async () => {
  const values = ['\n a\n b ', ' <![CDATA[ a ]]> ', '&#32;a', '', 'a <!-- --> b'];
  const { task } = await read(
    `<job><script>x</script>${values.map((value) => `<argument><value>${value}</value></argument>`).join('')}</job>`,
  );
  assert.deepEqual(task.args, ['a\n b', ' a ', ' a', '', 'a  b']);
});

test('a <meta charset> in a script does not change the encoding', async () => {
  const script = 'page = "<meta charset=koi8-r>ü"';
  assert.equal(
    (await read(`<job><script><![CDATA[${script}]]></script></job>`)).task.action.script,
    script,
  );
});

for (const [element, message] of [
  ['<priority>soon</priority>', /priority must be/],
  ['<retry-count>-1</retry-count>', /<retry-count>/],
  ['<retry-delay>later</retry-delay>', /<retry-delay>/],
  ['<language>Perl</language>', /JavaScript or VBScript/],
  ['<handler>h</handler>', /only one of/],
  ['<argument>a</argument>', /one <value>/],
  ['<args>{</args>', /not valid JSON/],
  ['<run-at>2027-02-14T18:30</run-at>', /offset/],
  ['<description>a <b>b</b></description>', /only text/],
  ['<description>\xfc</description>', /UTF-8/],
]) {
  test(`${element} is a located error`, async () => {
    const result = await read(Buffer.from(`<job>\n<script>x</script>${element}\n</job>`, 'latin1'));
    assertProblem(result, 'error', 2, message);
    assert.equal(result.task, null);
  });
}

test('an unknown element is a warning with the likely spelling', async () => {
  assertProblem(
    await read('<job><script>x</script><groupid>g</groupid></job>'),
    'warning',
    1,
    /"group-id"/,
  );
});

test('every task comes back from its document as it was', async () => {
  const awkward = fc.constantFrom(
    ...'<>& \t\r\n\0"\\\uFFFD\uFEFF\uFFFF\u0085\u2028\u00a0',
    '\ud800',
    ']]>',
    '&amp;',
    '😀',
    '<!--',
  );
  const text = fc.string({
    unit: fc.oneof(
      awkward,
      fc.string({ unit: 'binary', maxLength: 1 }),
      fc.string({ maxLength: 2 }),
    ),
  });
  const filled = text.filter((value) => value.trim() !== '');
  const name = filled.filter((value) => !/[\p{Cc}\p{Cs}]/u.test(value));
  const path = name.filter((value) => !value.includes('\\')).map((value) => `p${value}x`);
  const capture = fc.option(
    fc.tuple(fc.constantFrom('>', '>>'), path).map((parts) => parts.join('')),
  );
  const word = filled.filter((value) => !/[\0\\]/.test(value));
  const action = fc.oneof(
    fc.record({ handler: name }),
    fc.record({ module: path, isolate: fc.boolean() }),
    fc.record({ script: filled, language: fc.constantFrom('JavaScript', 'VBScript') }),
    fc.record({ command: fc.oneof(word, fc.array(word, { minLength: 1 })), capture }),
    fc.record({
      url: fc.webUrl({ withQueryParameters: true }),
      method: fc.constantFrom('POST', 'PUT'),
      body: fc.option(text),
      capture,
      headers: fc.dictionary(fc.constantFrom('Accept', '__proto__'), fc.string()),
      auth: fc.option(fc.record({ username: fc.constant('me'), password: text })),
    }),
  );
  const rest = fc.record(
    {
      id: name,
      group: name,
      description: text,
      priority: fc.integer({ min: 1, max: 4 }),
      retries: fc.nat(),
      timeout: fc.integer({ min: 1 }),
      retryDelay: fc.nat(),
      retryInterrupted: fc.boolean(),
      runAt: fc.date({ noInvalidDate: true }),
      args: fc.oneof(
        fc.jsonValue({ stringUnit: 'binary' }),
        fc.array(text),
        fc.dictionary(text, text),
      ),
    },
    { requiredKeys: [] },
  );
  await fc.assert(
    fc.asyncProperty(action, rest, async (first, second) => {
      const task = parseTask({ ...first, ...second }, resolve('/elsewhere'), 1e6);
      assert.deepEqual(await read(writeJobDocument(task)), { task, wait: false, problems: [] });
    }),
    { seed: 5, numRuns: 1500 },
  );
});

test('a task too big for a document is refused when it is written', () => {
  const task = parseTask({ handler: 'h', args: 'x'.repeat(11e6) }, root, 2e7);
  assert.throws(() => writeJobDocument(task), /10 MB/);
});
