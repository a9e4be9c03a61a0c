import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { leadsToLogin } from '../../src/actions/redirect-faults.ts';
import { attempt, serve, site, url } from './harness.mjs';

const post = { method: 'POST', body: 'a=1' };
const auth = { username: 'ann', password: 'secret' };

/** A server that redirects `/sync`, and answers 200 to all else. */
const redirecting = (t, status, location) =>
  serve(t, (request, response) => {
    if (request.url === '/sync') response.writeHead(status, { location });
    response.end('a page');
  });

test('a redirect to a login page fails, and leaves the captured file', async (t) => {
  const root = site(t, { rates: 'good' });
  const capture = { path: 'rates', append: false };
  for (const [status, location, request] of [
    [302, '/login', post],
    [303, '/users/sign_in', post],
    [302, '/wp-login.php?reauth=1', {}],
    [307, '/api/auth/signin', {}],
    [302, '/Account/LogOn/', { auth }],
    [302, '/anmelden?next=%2Fsync', {}],
  ]) {
    const origin = await redirecting(t, status, location);
    const { error } = await attempt(url(`${origin}/sync`, { ...request, capture }), { root });
    assert.match(error, /redirected to a login page/, location);
  }
  assert.equal(readFileSync(join(root, 'rates'), 'utf8'), 'good');
});

test('a redirect to a result succeeds', async (t) => {
  for (const location of ['/', '/orders/7', '/login-report', '/done?next=/a', '/done?from=/sync']) {
    const origin = await redirecting(t, 303, location);
    assert.equal((await attempt(url(`${origin}/sync`, post))).error, null, location);
  }
});

test('a login host counts, but not for a job that asks for a login page', () => {
  const leads = (asked, to) => leadsToLogin(new URL(asked), new URL(to, asked));
  assert.equal(leads('https://shop.test/sync', 'https://login.shop.test/a'), true);
  assert.equal(leads('https://login.shop.test/sync', '/done'), false);
  assert.equal(leads('https://shop.test/login', '/users/sign_in'), false);
});

test('a request that moves to another origin is not made there without its login', async (t) => {
  const seen = [];
  const other = await serve(t, (request, response) => response.end(String(seen.push(request.url))));
  const errorOf = async (status, path, request) => {
    const origin = await redirecting(t, status, other + path);
    return (await attempt(url(`${origin}/sync`, request))).error;
  };
  assert.match(await errorOf(301, '/', { auth }), /final address/);
  assert.match(await errorOf(302, '/sync/', { headers: { 'x-key': 'k' } }), /final address/);
  assert.match(await errorOf(307, '/v2', { auth, method: 'DELETE' }), /final address/);
  assert.deepEqual(seen, []);

  assert.equal(await errorOf(302, '/sync?signature=1', { auth }), null);
  assert.equal(await errorOf(303, '/result', { ...post, auth }), null);
  assert.equal(await errorOf(301, '/sync', {}), null);
  assert.equal(seen.length, 3);
});
