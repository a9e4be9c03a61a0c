import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { test } from 'node:test';
import { Throttle } from '../../src/admin/access/throttle.ts';
import { createAdmin } from '../../src/admin/admin.ts';
import { DAY, scratchSite } from '../support/site.mjs';
import { basic, client } from './client.mjs';

const isPaused = async (cron) => (await cron.status()).paused;

test('it refuses to mount with no way to tell who may enter, or with a mistyped option', (t) => {
  const cron = scratchSite(t).start();
  for (const options of [undefined, {}, { password: '' }, { password: undefined }]) {
    assert.throws(() => createAdmin(cron, options), /"password".*"authorize"/);
  }
  assert.throws(() => createAdmin(cron, { authorize: true }), /must be a function/);
  assert.throws(() => createAdmin(cron, { password: 'x', allowCode: 'no' }), /must be a boolean/);
  assert.throws(() => createAdmin(cron, { password: 'x', allowcode: true }), /"allowcode"/);
});

test('the password admits the user admin, and a loopback address admits nobody', async (t) => {
  const { send } = client(scratchSite(t).start(), { password: 'pä:ss' });
  const bare = await send('');
  assert.equal(bare.status, 401);
  assert.match(bare.headers['www-authenticate'], /^Basic /);
  assert.equal((await send('', { headers: basic('pä') })).status, 401);
  assert.equal((await send('', { headers: basic('pä:ss', 'root') })).status, 401);
  assert.equal((await send('', { headers: basic('pä:ss') })).status, 200);
});

test('a password function is read at each request, and admits nobody while it gives none', async (t) => {
  let password;
  const { send } = client(scratchSite(t).start(), { password: async () => password });
  const statusFor = async (given) => (await send('', { headers: basic(given) })).status;
  assert.equal(await statusFor('undefined'), 503);
  password = '';
  assert.equal(await statusFor(''), 503);
  password = 'old';
  assert.equal(await statusFor('old'), 200);
  password = 'new';
  assert.deepEqual([await statusFor('old'), await statusFor('new')], [401, 200]);
});

test('only true from authorize admits, and its error is kept from the visitor', async (t) => {
  const cron = scratchSite(t).start();
  const answer = (authorize, more) => client(cron, { authorize, ...more }).send('');
  for (const result of [false, undefined, 1, 'true', {}, Promise.resolve('yes')]) {
    assert.equal((await answer(() => result)).status, 403);
  }
  assert.equal((await answer(async () => true)).status, 200);
  assert.equal((await answer(() => true, { password: 'x' })).status, 401);
  const log = t.mock.method(console, 'error', () => {});
  const broken = await answer(() => Promise.reject(new Error('db-7 is down')));
  assert.equal(broken.status, 500);
  assert.doesNotMatch(broken.body, /db-7/);
  assert.equal(log.mock.callCount(), 1);
});

test('wrong passwords are limited, even in parallel, and the limit passes', async (t) => {
  const { send } = client(scratchSite(t).start(), { password: 'right' });
  const tries = Array.from({ length: 50 }, (_, n) => send('', { headers: basic(`wrong${n}`) }));
  const statuses = (await Promise.all(tries)).map(({ status }) => status);
  assert.equal(statuses.filter((status) => status === 401).length, 10);
  const barred = await send('', { headers: basic('right') });
  assert.equal(barred.status, 429);
  assert.equal((await send('', { headers: basic('right'), from: '127.0.0.2' })).status, 200);
  const later = performance.now() + barred.headers['retry-after'] * 1000;
  t.mock.method(performance, 'now', () => later);
  assert.equal((await send('', { headers: basic('right') })).status, 200);
});

test('strangers at any address cannot lock out a browser that has signed in before', async (t) => {
  const site = scratchSite(t);
  const first = await client(site.start(), { password: 'right' }).send('', {
    headers: basic('right'),
  });
  const [cookie] = first.headers['set-cookie'].split(';');
  const { send } = client(site.start(), { password: 'right' });
  for (let n = 0; n < 120; n++)
    await send('', { headers: basic('wrong'), from: `127.0.0.${n % 12}` });
  const signIn = async (password, cookie, from) =>
    (await send('', { headers: { ...basic(password), cookie }, from })).status;
  assert.equal(await signIn('right', '', '127.0.1.1'), 429);
  assert.equal(await signIn('right', cookie.replace('=', '=9')), 429);
  assert.equal(await signIn('right', `a=b; ${cookie}`), 200);
  for (let n = 0; n < 10; n++) assert.equal(await signIn('wrong', cookie), 401);
  assert.equal(await signIn('wrong', cookie), 429);
});

test('the limit forgets the oldest addresses rather than grow', () => {
  const throttle = new Throttle(1, 60_000);
  for (let n = 0; n <= 10_000; n++) throttle.fail(String(n));
  assert.equal(throttle.wait('0'), 0);
  assert.ok(throttle.wait('1') > 0);
});

for (const options of [{}, { password: 'x' }]) {
  test(`with ${options.password ? 'a password' : 'authorize'}, only the site's own forms change anything, in any of its processes`, async (t) => {
    const site = scratchSite(t);
    const cron = site.start();
    const { post, send } = client(cron, options, basic('x'));
    const foreign = await client(scratchSite(t).start(), options, basic('x')).token();
    const token = await client(site.start(), options, basic('x')).token();
    for (const bad of ['', foreign, `9${token}`]) {
      assert.equal((await post({ do: 'pause', token: bad })).status, 403);
    }
    for (const from of ['cross-site', 'same-site']) {
      assert.equal(
        (await post({ do: 'pause', token }, '', { 'sec-fetch-site': from })).status,
        403,
      );
    }
    await send(`?do=pause&token=${token}`);
    assert.equal(await isPaused(cron), false);

    const proxied = { origin: 'http://shop.example', host: '127.0.0.1:3000' };
    const done = await post({ do: 'pause', token }, '?page=jobs', proxied);
    assert.deepEqual([done.status, done.headers.location], [303, '?page=jobs']);
    assert.equal(await isPaused(cron), true);

    const later = Date.now() + 8 * DAY;
    t.mock.method(Date, 'now', () => later);
    assert.match((await post({ do: 'resume', token })).text, /expired/);
  });
}

test('a form may come parsed, and an odd or large one is refused', async (t) => {
  const cron = scratchSite(t).start();
  const { send, token } = client(cron);
  const fields = { do: 'pause', token: await token() };
  const status = async (body) => (await send('', { method: 'POST', body })).status;
  assert.equal(await status('x'.repeat(5_000_001)), 413);
  assert.equal(await status({ ...fields, more: 'x'.repeat(5_000_001) }), 413);
  assert.equal(await status({ ...fields, target: { a: 1 } }), 400);
  assert.equal(await status(`${new URLSearchParams(fields)}&do=resume`), 400);
  assert.equal(await status({ ...fields, do: 'constructor' }), 400);
  assert.equal((await send('', { method: 'DELETE' })).status, 405);
  assert.equal(await isPaused(cron), false);
  assert.equal(await status(fields), 303);
});

test("the policy allows the page's own style and script by hash, and nothing is cached", async (t) => {
  const { headers, body } = await client(scratchSite(t).start()).send('');
  const policy = headers['content-security-policy'];
  for (const tag of ['style', 'script']) {
    const [, text] = new RegExp(`<${tag}>(.*?)</${tag}>`, 's').exec(body);
    const hash = createHash('sha256').update(text).digest('base64');
    assert.ok(policy.includes(`${tag}-src 'sha256-${hash}';`));
  }
  assert.match(policy, /^default-src 'none'.*frame-ancestors 'none'$/);
  assert.equal(headers['cache-control'], 'no-store');
});

test('a store that cannot be opened gives a page with the cause', async (t) => {
  const site = scratchSite(t);
  const cron = site.start({ stateDir: `${site.write('file', '')}/state` });
  const page = await client(cron, { password: 'x' }, basic('x')).send('');
  assert.equal(page.status, 503);
  assert.match(page.text, /ENOTDIR|EEXIST/);
});
