import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { brotliCompressSync, constants, deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import { attempt, serve, site, url } from './harness.mjs';

const TEXT = Array.from({ length: 40_000 }, (_, index) => `€${index}`).join();
const br = (data) => brotliCompressSync(data, { params: { [constants.BROTLI_PARAM_QUALITY]: 2 } });
const PACKED = [
  ['gzip', gzipSync(TEXT)],
  ['X-GZIP', gzipSync(TEXT)],
  ['deflate', deflateSync(TEXT)],
  ['deflate', deflateRawSync(TEXT)],
  ['br', br(TEXT)],
  ['gzip, br', br(gzipSync(TEXT))],
];

/** Loads this response into the run's output, or with `file` into a capture file that held "old". */
async function load(t, headers, body, { file, status = 200, ...rest } = {}) {
  const address = await serve(t, (_, response) => response.writeHead(status, headers).end(body));
  const root = site(t, file && { [file]: 'old' });
  const capture = file ? { path: file, append: false } : null;
  const result = await attempt(url(address, { capture, ...rest }), { root });
  return { ...result, saved: file && readFileSync(join(root, file)) };
}

const packed = (coding) => ({ 'content-encoding': coding });

test('a compressed response is decoded, for the output and for a file', async (t) => {
  for (const [coding, body] of [...PACKED, ['identity', TEXT], ['UTF-8', TEXT]]) {
    const { error, saved } = await load(t, packed(coding), body, { file: 'out' });
    assert.deepEqual([error, saved.toString() === TEXT], [null, true], coding);
    for (const status of [200, 500]) {
      const { output } = await load(t, packed(coding), body, { status });
      assert.match(output, /^HTTP .*\n€0,€1,[€\d,]+…\n$/, coding);
    }
  }
});

test('one that is cut short or damaged fails, and leaves the file alone', async (t) => {
  for (const [coding, body] of PACKED) {
    for (const file of ['out', undefined]) {
      const cut = await load(t, packed(coding), body.subarray(0, -9), { file });
      assert.match(cut.error, /broke off in its compressed content/, coding);
      assert.equal(cut.saved?.toString(), file && 'old');
    }
    const plain = await load(t, packed(coding), '<html>'.repeat(50), { file: 'out' });
    assert.match(plain.error, /not compressed as it says/, coding);
  }
});

test('a connection that breaks in a compressed body fails, and an abort ends the wait', async (t) => {
  const start = PACKED[0][1].subarray(0, 5000);
  const address = await serve(t, (request, response) => {
    const after = () => (request.url === '/break' ? response.destroy() : aborter.abort('stop'));
    response.writeHead(200, packed('gzip')).write(start, () => setTimeout(after, 50));
  });
  const aborter = new AbortController();
  assert.match((await attempt(url(`${address}/break`))).error, /broke off: ECONNRESET/);
  assert.notEqual((await attempt(url(address), { signal: aborter.signal })).error, null);
});

test('a coding with no body is no fault', async (t) => {
  for (const [coding] of PACKED) {
    for (const how of [{}, { status: 204 }, { method: 'HEAD' }]) {
      assert.equal((await load(t, packed(coding), '', how)).error, null);
    }
  }
});

test('a huge expansion is stopped', async (t) => {
  const member = gzipSync(Buffer.alloc(2 ** 20));
  const terabyte = gzipSync(
    Buffer.concat(Array(1000).fill(gzipSync(Buffer.concat(Array(1000).fill(member))))),
  );
  const { error, saved } = await load(t, packed('gzip, gzip, gzip'), terabyte, { file: 'out' });
  assert.match(error, /expands to over 100 MB/);
  assert.equal(saved.toString(), 'old');
});

test('an unknown compression is not saved or shown as content', async (t) => {
  assert.match((await load(t, packed('zstd'), 'abc', { file: 'out' })).error, /other than gzip/);
  const { error, output } = await load(t, packed('zstd'), 'abc');
  assert.deepEqual([error, output], [null, 'HTTP 200 OK\n']);
});

test('a file named .gz stays packed', async (t) => {
  const [[, body]] = PACKED;
  assert.ok((await load(t, packed('gzip'), body, { file: 'dump.sql.gz' })).saved.equals(body));
});

test('the output is read in the declared charset, and a file keeps the bytes', async (t) => {
  const latin = (text) => Buffer.from(text, 'latin1');
  for (const [type, body, text] of [
    ['text/plain; charset=ISO-8859-1', latin('Gr\xfc\xdfe \x80'), 'Grüße €'],
    ['text/plain;CHARSET="shift_jis"', Buffer.from('93fa967b', 'hex'), '日本'],
    ['text/plain; charset=utf-16le', Buffer.from('Grüße', 'utf16le'), 'Grüße'],
    ['text/plain; charset=latin1', Buffer.from('\ufeffGrüße'), 'Grüße'],
    ['text/plain; charset=nonsense', Buffer.from('Grüße'), 'Grüße'],
    ['text/html', latin('<meta charset="windows-1251">\xe4\xe0'), '>да'],
    ['text/xml', latin('<?xml version="1.0" encoding="iso-8859-2"?>\xb3'), '>ł'],
  ]) {
    const headers = { 'content-type': type };
    const { output } = await load(t, headers, body);
    assert.ok(output.endsWith(`${text}\n`), output);
    assert.deepEqual((await load(t, headers, body, { file: 'out' })).saved, body);
  }
});

test('a redirect that drops the login says so, in the output and in an error', async (t) => {
  const other = await serve(t, (request, response) => {
    response.writeHead(Number(request.url.slice(1, 4))).end();
  });
  const address = await serve(t, (request, response) => {
    const location = request.url === '/here' ? '/there' : `${other}${request.url}?signed`;
    response.writeHead(request.url === '/there' ? 200 : 302, { location }).end();
  });
  const said = /redirected to another origin, to which the login and the headers were not sent/;
  for (const login of [{ auth: { username: 'a', password: 'b' } }, { headers: { 'X-Key': 'k' } }]) {
    assert.match((await attempt(url(`${address}/200`, login))).output, said);
    assert.match((await attempt(url(`${address}/401`, login))).error, said);
    assert.doesNotMatch((await attempt(url(`${address}/here`, login))).output, said);
  }
  const harmless = { headers: { Accept: 'text/plain' }, method: 'POST', body: 'a' };
  assert.doesNotMatch((await attempt(url(`${address}/200`, harmless))).output, said);
});
