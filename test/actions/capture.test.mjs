import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import {
  chmodSync,
  existsSync,
  promises,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { attempt, command, serve, site, url } from './harness.mjs';

const replace = { path: 'out.txt', append: false };
const read = (root, name = 'out.txt') => readFileSync(join(root, name), 'utf8');

test('a file is replaced only after a success, and no draft is left', async (t) => {
  const root = site(t, { 'out.txt': 'old' });
  const origin = await serve(t, (request, response) => {
    if (request.url === '/error') return response.writeHead(500).end('error');
    response.write('half', () => request.url === '/cut' && response.destroy());
  });
  for (const [action, abortAt] of [
    [command('echo new; exit 1', replace)],
    [command('echo new; echo begun >&2; sleep 60', replace), /begun/],
    [url(`${origin}/error`, { capture: replace })],
    [url(`${origin}/cut`, { capture: replace })],
    [url(`${origin}/endless`, { capture: replace }), /200/],
  ]) {
    assert.notEqual((await attempt(action, { root, abortAt })).error, null);
    assert.deepEqual([readdirSync(root), read(root)], [['out.txt'], 'old']);
  }
  await attempt(command('cat out.txt; echo new; echo noise >&2', replace), { root });
  assert.deepEqual([readdirSync(root), read(root)], [['out.txt'], 'oldnew\n']);
});

test('output is appended, in a folder made for it', async (t) => {
  const root = site(t);
  const capture = { path: 'logs/out.txt', append: true };
  const origin = await serve(t, (_, response) => response.end('page'));
  await attempt(command('echo one; exit 1', capture), { root });
  await attempt(url(origin, { capture }), { root });
  assert.equal(read(root, capture.path), 'one\npage');
});

test('a replaced file keeps its permissions, and a link to it stays a link', async (t) => {
  const root = site(t, { real: 'old' });
  chmodSync(join(root, 'real'), 0o660);
  symlinkSync('real', join(root, 'out.txt'));
  await attempt(command('echo new', replace), { root });
  assert.equal(read(root, 'real'), 'new\n');
  assert.equal(statSync(join(root, 'real')).mode & 0o777, 0o660);
});

test('a large page and a large output are saved byte for byte', async (t) => {
  const bytes = randomBytes(24 * 1024 * 1024);
  const root = site(t, { bytes });
  const origin = await serve(t, (_, response) => response.end(bytes));
  for (const action of [url(origin), command('cat bytes')]) {
    const capture = { path: action.type, append: false };
    assert.equal((await attempt({ ...action, capture }, { root })).error, null);
    assert.ok(readFileSync(join(root, capture.path)).equals(bytes));
  }
});

test('a full disk fails the run and ends its source', {
  skip: !existsSync('/dev/full'),
}, async (t) => {
  const capture = { path: '/dev/full', append: true };
  const origin = await serve(t, (_, response) => response.write('endless'));
  for (const action of [command('yes', capture), url(origin, { capture })]) {
    assert.match((await attempt(action)).error, /could not be saved to \/dev\/full: ENOSPC/);
  }
});

test('what is captured stays out of the output and the error, and stderr stays in', async (t) => {
  const root = site(t, { dump: 'private' });
  const origin = await serve(t, (request, response) => {
    if (request.url === '/cut') response.write('private', () => response.destroy());
    else response.end('private');
  });
  for (const capture of [replace, { ...replace, append: true }]) {
    for (const [action, output] of [
      [command('cat dump; echo note >&2', capture), 'note\n'],
      [command('cat dump; echo why >&2; exit 1', capture), 'why\n'],
      [url(origin, { capture }), 'HTTP 200 OK\n'],
      [url(`${origin}/cut`, { capture }), 'HTTP 200 OK\n'],
    ]) {
      const result = await attempt(action, { root });
      assert.equal(result.output, output);
      assert.doesNotMatch(JSON.stringify(result), /private/);
      assert.match(read(root), /private$/);
    }
  }
});

test('a large folder is not listed for each file, and loses its abandoned drafts', async (t) => {
  const abandoned = `.last.visitcron-${process.pid}-0123456789ab.tmp`;
  const names = [abandoned, ...Array.from({ length: 2000 }, (_, index) => `old-${index}`)];
  const root = site(t, Object.fromEntries(names.map((name) => [name, ''])));
  const origin = await serve(t, (_, response) => response.end('new'));
  const readdir = t.mock.method(promises, 'readdir');
  for (const path of [...'abcdefghij', 'last']) {
    await attempt(url(origin, { capture: { path, append: false } }), { root });
  }
  assert.equal(readdir.mock.callCount(), 1);
  assert.deepEqual([read(root, 'last'), existsSync(join(root, abandoned))], ['new', false]);
});
