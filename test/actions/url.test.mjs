import assert from 'node:assert/strict';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { summarizeAction } from '../../src/actions/summary.ts';
import { attempt, command, script, serve, site, url } from './harness.mjs';

const auth = { username: 'ann', password: 'sécret' };

/** A server that keeps its requests, and answers `/STATUS?to=LOCATION`. */
async function recorder(t) {
  const seen = [];
  const origin = await serve(t, async (request, response) => {
    seen.push({ method: request.method, body: await text(request), ...request.headers });
    const { pathname, searchParams } = new URL(request.url, origin);
    const location = searchParams.get('to');
    response.writeHead(Number(pathname.slice(1)), location ? { location } : {}).end('a page');
  });
  return { origin, seen };
}

test('the method, headers, body and credentials are sent', async (t) => {
  const { origin, seen } = await recorder(t);
  const request = { method: 'DELETE', headers: { 'X-Key': 'k' }, body: 'ä', auth };
  const result = await attempt(url(`${origin}/201`, request));
  assert.deepEqual(result, { output: 'HTTP 201 Created\n', code: 201, error: null });
  const [{ method, body, authorization, 'x-key': key }] = seen;
  assert.deepEqual(
    [method, body, authorization, key],
    ['DELETE', 'ä', 'Basic YW5uOnPDqWNyZXQ=', 'k'],
  );
});

test('a final status outside 2xx fails, and the start of the page is kept', async (t) => {
  const { origin } = await recorder(t);
  assert.deepEqual(await attempt(url(`${origin}/500`)), {
    output: 'HTTP 500 Internal Server Error\na page\n',
    code: 500,
    error: `${origin} answered 500 Internal Server Error.`,
  });
  assert.match((await attempt(url(`${origin}/302`))).error, /answered 302/);
});

test('credentials and headers follow a redirect only within their origin', async (t) => {
  const [home, away] = [await recorder(t), await recorder(t)];
  const back = `${away.origin}/302?to=${home.origin}/200`;
  const first = `${home.origin}/301?to=/307?to=${back}`;
  const { code } = await attempt(url(first, { auth, headers: { 'x-key': 'k' } }));
  const sent = (request) => ['authorization', 'x-key'].filter((h) => h in request);
  assert.equal(code, 200);
  assert.deepEqual(
    home.seen.map((request) => sent(request).length),
    [2, 2, 0],
  );
  assert.deepEqual(away.seen.map(sent), [[]]);
});

test('a body is sent again after a 307, dropped after a 302, and never leaves its origin', async (t) => {
  const [home, away] = [await recorder(t), await recorder(t)];
  const post = { method: 'POST', body: 'data' };
  await attempt(url(`${home.origin}/307?to=/302?to=/200`, post));
  assert.deepEqual(
    home.seen.map(({ method, body }) => `${method} ${body}`),
    ['POST data', 'POST data', 'GET '],
  );
  const { error } = await attempt(url(`${home.origin}/307?to=${away.origin}/200`, post));
  assert.match(error, /final address/);
  assert.deepEqual(away.seen, []);
});

test('a loop of redirects ends', async (t) => {
  const origin = await serve(t, (_, response) => response.writeHead(302, { location: '/' }).end());
  assert.match((await attempt(url(origin))).error, /more than 10 times/);
});

test('no echo of a secret is recorded', async (t) => {
  let answer;
  const origin = await serve(t, (_, response) => response.writeHead(...answer).end('hunter2'));
  const requests = [
    url(origin, { auth: { username: 'ann', password: 'hunter2' } }),
    url(origin, { headers: { 'x-key': 'hunter2' } }),
    url(origin, { method: 'POST', body: 'hunter2' }),
    url(`${origin}/?api_key=hunter2`),
  ];
  const redirects = ['hunter2:', 'http://[hunter2', '/hunter2'].map((location) => [
    302,
    { location },
  ]);
  for (answer of [[200, 'hunter2'], [401, 'hunter2'], ...redirects]) {
    for (const action of requests) {
      const result = await attempt(action);
      assert.equal(result.code, answer[0]);
      assert.doesNotMatch(JSON.stringify(result), /hunter2/);
    }
  }
});

test('a summary holds no secret', () => {
  const request = { auth, headers: { 'X-Key': 'sécret' }, body: 'sécret', method: 'POST' };
  assert.deepEqual(summarizeAction(url('http://127.0.0.1/?page=2&token=sécret', request)), {
    type: 'url',
    text: 'POST http://127.0.0.1/…',
    maskedUrl: 'http://127.0.0.1/?page=2&token=***',
    method: 'POST',
    headerNames: ['X-Key'],
    hasAuth: true,
    hasBody: true,
  });
  assert.equal(summarizeAction(url('http://127.0.0.1/?page=2')).url, 'http://127.0.0.1/?page=2');
  assert.deepEqual(
    [
      command('mysqldump -psécret shop', { path: 'dump.sql', append: false }),
      command('PASSWORD=sécret backup'),
      command(['node', 'jobs/tidy.js']),
      script('login("sécret")'),
    ].map((action) => summarizeAction(action).text),
    ['mysqldump … >dump.sql', 'a command', 'node jobs/tidy.js', 'JavaScript'],
  );
});

test('a refused connection and a cut-off page name their cause', async (t) => {
  const origin = await serve(t, (request, response) => {
    request.socket.server.close();
    response.writeHead(200, { 'content-length': 99 }).write('half', () => response.destroy());
  });
  assert.match((await attempt(url(origin))).error, /broke off: ECONNRESET/);
  assert.equal(
    (await attempt(url(origin))).error,
    `${origin} could not be loaded: the connection was refused (ECONNREFUSED).`,
  );
});

test('an abort ends a request that waits for its answer or its end', async (t) => {
  const aborter = new AbortController();
  const silent = await serve(t, () => aborter.abort(new Error('timed out')));
  assert.equal((await attempt(url(silent), { signal: aborter.signal })).error, 'timed out');
  const endless = await serve(t, (_, response) => response.write('more'));
  assert.equal((await attempt(url(endless), { abortAt: /200/ })).error, 'aborted by the test');
});

test('a port that browsers refuse works', async (t) => {
  const listener = (_, response) => response.end();
  const origin = await serve(t, listener, 10080).catch(() => serve(t, listener, 6566));
  assert.equal((await attempt(url(origin))).code, 200);
});

test('a POST to an address that has moved is never replaced by a GET that succeeds', async (t) => {
  const [home, away] = [await recorder(t), await recorder(t)];
  const post = { method: 'POST', body: 'data' };
  const requests = ({ seen }) => seen.splice(0).map(({ method, body }) => `${method} ${body}`);
  assert.equal((await attempt(url(`${home.origin}/301?to=/200`, post))).error, null);
  assert.deepEqual(requests(home), ['POST data', 'POST data']);
  await attempt(url(`${home.origin}/301?to=${away.origin}/200`, { method: 'POST' }));
  assert.deepEqual(requests(away), ['POST ']);

  // As from http: to https:, or to the host's other name.
  for (const status of [301, 302]) {
    const old = await serve(t, (request, response) =>
      response.writeHead(status, { location: away.origin + request.url }).end(),
    );
    assert.match((await attempt(url(`${old}/200?a=1`, post))).error, /final address/);
  }
  assert.deepEqual(requests(away), []);
});

test('headers that hold no secret follow a redirect to another origin, but for Host', async (t) => {
  const [home, away] = [await recorder(t), await recorder(t)];
  const headers = { Accept: 'text/csv', 'User-Agent': 'shop', Host: 'shop.test', 'X-Key': 'k' };
  await attempt(url(`${home.origin}/302?to=${away.origin}/200`, { headers }));
  const [{ accept, 'user-agent': agent, host, 'x-key': key }] = away.seen;
  assert.deepEqual(
    [accept, agent, `http://${host}`, key],
    ['text/csv', 'shop', away.origin, undefined],
  );
});

test('gzip is asked for, unless the bytes have to arrive as they are stored', async (t) => {
  const { origin, seen } = await recorder(t);
  const root = site(t);
  for (const [request, expected] of [
    [{}, 'gzip'],
    [{ capture: { path: 'a.json', append: false } }, 'gzip'],
    [{ capture: { path: 'a.tar.gz', append: false } }, undefined],
    [{ headers: { Range: 'bytes=0-9' } }, undefined],
    [{ headers: { 'Accept-Encoding': 'br' } }, 'br'],
  ]) {
    await attempt(url(`${origin}/200`, request), { root });
    assert.equal(seen.at(-1)['accept-encoding'], expected, JSON.stringify(request));
  }
});

test('a token is masked that has no name, or is percent-encoded', () => {
  const token = '4f9A1c7e2B8d4e6F9a0b3C5d7e9f1a2b';
  for (const [rest, masked] of [
    [`?${token}`, '?***'],
    [`?full&${token}&page=2`, '?full&***&page=2'],
    [`?k=${token}%2B%3D`, '?k=***'],
    [`${token}%3D/run`, '***/run'],
    [`?q=${encodeURIComponent('Grüße aus München, 1 € für Tee')}&doing_wp_cron`],
    [encodeURIComponent('отчёт за январь 2027.csv')],
    [`?next=${encodeURIComponent('https://a.example/de/p/12?a=1&b=2')}`],
    [`?from=${encodeURIComponent('2027-01-02T03:04:05.000Z')}`],
  ]) {
    const { maskedUrl } = summarizeAction(url(`http://127.0.0.1/${rest}`));
    assert.equal(maskedUrl, masked && `http://127.0.0.1/${masked}`);
  }
});

test('the output shows each redirect, and that a POST became a GET', async (t) => {
  const next = { '/hook': '/orders/swordfish?t=1', '/orders/swordfish?t=1': '/done' };
  const origin = await serve(t, ({ url: path }, response) =>
    response.writeHead(next[path] ? 302 : 200, next[path] && { location: next[path] }).end(),
  );
  const { output } = await attempt(url(`${origin}/hook`, { method: 'POST', body: 'k=swordfish' }));
  assert.deepEqual(output.trim().split('\n'), [
    'HTTP 302 Found: redirected to /orders/***?…. The POST became a GET, and the body was not sent again.',
    'HTTP 302 Found: redirected to /done',
    'HTTP 200 OK',
  ]);
});
