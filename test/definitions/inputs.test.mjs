import assert from 'node:assert/strict';
import { resolve } from 'node:path';
import { test } from 'node:test';
import { runInNewContext } from 'node:vm';
import { parseEdit, parseJob } from '../../src/definitions/job-input.ts';
import { parseTask } from '../../src/definitions/task-input.ts';

const root = resolve('/site');
const run = () => {};
const job = (fields) => parseJob({ id: 'a', schedule: '@daily', ...fields }, root);
const task = (fields, maxBytes = 1000) => parseTask({ handler: 'h', ...fields }, root, maxBytes);
const url = 'https://me:hunter2@example.com/';

test('a job in code gets the defaults, and its durations in milliseconds', () => {
  const { settings, canBeEdited, canBeDisabled, runOnInstall } = job({
    run,
    retryDelay: '1h30m',
    priority: 'urgent',
  });
  assert.deepEqual([canBeEdited, canBeDisabled, runOnInstall], [true, true, false]);
  assert.deepEqual(settings, {
    schedule: '@daily',
    timezone: null,
    descriptions: {},
    catchUp: 'once',
    maxCatchUp: null,
    timeout: 3_600_000,
    retries: 0,
    retryDelay: 5_400_000,
    retryInterrupted: true,
    isolate: false,
    priority: 4,
  });
});

test("a URL's credentials move to auth, decoded", () => {
  const { action, settings } = job({
    url: 'https://m%C3%A9:p%40ss%@example.com/x',
    body: 'b',
    capture: 'out.txt',
  });
  assert.equal(settings.timeout, 30_000);
  assert.deepEqual(action, {
    type: 'url',
    url: 'https://example.com/x',
    method: 'POST',
    headers: {},
    body: 'b',
    auth: { username: 'mé', password: 'p@ss%' },
    capture: { path: resolve(root, 'out.txt'), append: false },
  });
});

for (const [fields, message] of [
  [{}, /no action/],
  [{ run, url }, /only one of run and url/],
  [{ run, catchup: 'all' }, /Did you mean "catchUp"/],
  [{ run, schedule: undefined }, /schedule is missing/],
  [{ run, retries: -1 }, /retries must be/],
  [{ run, timeout: 0 }, /timeout/],
  [{ run, maxCatchUp: 0 }, /maxCatchUp must be/],
  [{ run, enabled: 'no' }, /enabled must be true or false/],
  [{ run, isolate: true }, /isolate needs a module/],
  [{ run, capture: '>x' }, /capture goes only with url or command/],
  [{ command: [] }, /command must not be empty/],
  [{ command: 'x', capture: '>>' }, /capture must name a file/],
  [{ script: 'x', language: 'perl' }, /language must be/],
  [{ url: url.replace('https', 'file') }, /must start with http/],
  [{ url: url.replace('hunter2', 'hunter2/#') }, /url is not valid/],
  [{ url, method: 'GET', body: 'hunter2' }, /has no body/],
  [{ url, headers: { 'Key: hunter2': '' } }, /name of header 1/],
  [{ url, headers: { Key: 'hunter2\r\nX: y' } }, /header "Key"/],
  [{ url, auth: 'me:hunter2' }, /auth must be/],
]) {
  test(`a job is refused with ${message}, naming it and no secret`, () => {
    assert.throws(
      () => job(fields),
      (error) => {
        assert.match(error.message, message);
        assert.match(error.message, /^Job "a": /);
        return !error.stack.includes('hunter2');
      },
    );
  });
}

test('an edit holds only what it was given', () => {
  const { action } = job({ run });
  assert.deepEqual(
    parseEdit(
      { timezone: null, description: 'New', timeout: '5s', retries: undefined },
      root,
      action,
    ),
    {
      settings: { timezone: null, descriptions: { '': 'New' }, timeout: 5000 },
    },
  );
  assert.throws(() => parseEdit({ isolate: true }, root, action), /isolate needs a module/);
  assert.throws(() => parseEdit({ method: 'PUT' }, root, action), /only with url/);
  assert.throws(() => parseEdit({ id: 'b' }, root, action), /unknown key "id"/);
});

test('an edit keeps secrets only within their origin', () => {
  const { action } = job({ url, headers: { Key: 'k' }, body: 'token=1', capture: '>>log' });
  const edited = (fields) => parseEdit(fields, root, action).action;
  assert.deepEqual(edited({ url: 'https://example.com/b' }), {
    ...action,
    url: 'https://example.com/b',
  });
  assert.deepEqual(edited({ url: 'http://example.com/' }), {
    ...action,
    url: 'http://example.com/',
    auth: null,
    headers: {},
    body: null,
  });
  assert.deepEqual(edited({ url: 'https://a:b@example.org/' }).auth, {
    username: 'a',
    password: 'b',
  });
  assert.deepEqual(edited({ command: ['x'] }), {
    type: 'command',
    command: ['x'],
    cwd: root,
    capture: null,
  });
});

test('a task gets the defaults and a copy of its arguments', () => {
  const args = { to: ['a'], left: undefined };
  const result = task({ args, wait: true, runAt: new Date(5) });
  args.to.push('b');
  assert.deepEqual(result, {
    id: null,
    action: { type: 'handler', name: 'h' },
    debounce: null,
    maxWait: null,
    group: null,
    description: '',
    runAt: 5,
    args: { to: ['a'] },
    timeout: 3_600_000,
    retries: 0,
    retryDelay: 60_000,
    retryInterrupted: true,
    isolate: false,
    priority: 2,
  });
});

test('a task may be an instance whose fields are getters', () => {
  class Mail {
    handler = 'mail';
    get retries() {
      return 3;
    }
  }
  assert.equal(parseTask(new Mail(), root, 1000).retries, 3);
  assert.throws(() => parseTask([], root, 1000), /expected an object, not an array/);
});

test('a __proto__ key and an object from another realm are plain data', () => {
  const text = '{"a":0,"__proto__":{"a":1},"b":2}';
  assert.equal(JSON.stringify(task({ args: JSON.parse(text) }).args), text);
  assert.deepEqual(task({ args: runInNewContext('({ a: [{}] })') }).args, { a: [{}] });
});

const cycle = {};
cycle.self = cycle;
const nest = (depth, wrap) => Array.from({ length: depth }).reduce(wrap, 1);
for (const [value, message] of [
  [run, /args\.list\[0\] is a function/],
  [1n, /args\.list\[0\] is a bigint/],
  [Number.NaN, /is NaN/],
  [new Date(), /instance of Date/],
  [new Map(), /instance of Map/],
  [new (class Order {})(), /instance of Order/],
  [undefined, /args\.list\[0\] is undefined/],
  [new Array(2), /args\.list\[0\]\[0\] is undefined/],
  [cycle, /args\.list\[0\]\.self is a cycle/],
  [nest(50_000, (inner) => [inner]), /levels deep/],
  [nest(80, (inner) => [inner, inner]), /over the limit of 1000 bytes/],
]) {
  test(`arguments are refused with ${message}`, () => {
    assert.throws(() => task({ args: { list: [value] } }), message);
  });
}

test('the size limit counts the bytes of the JSON text', () => {
  for (const args of [
    'é'.repeat(49),
    '\0'.repeat(20),
    [-1.2345678901234567e-6, -1.2345678901234567e-6],
  ]) {
    const bytes = Buffer.byteLength(JSON.stringify(args));
    assert.deepEqual(task({ args }, bytes).args, args);
    assert.throws(() => task({ args }, bytes - 1), /over the limit/);
  }
});

test("a task's other fields are checked", () => {
  assert.throws(() => task({ group: 'g'.repeat(201) }), /group must be at most 200/);
  assert.throws(() => task({ id: 7 }), /id must be a string/);
  assert.throws(() => task({ runAt: new Date(Number.NaN) }), /runAt must be a valid Date/);
  assert.throws(() => task({ priority: 5 }), /priority must be/);
  assert.throws(() => task({ wait: 1 }), /wait must be/);
  assert.throws(() => task({ arg: 1 }), /Did you mean "args"/);
});
