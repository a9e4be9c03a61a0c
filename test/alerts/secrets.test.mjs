import assert from 'node:assert/strict';
import { test } from 'node:test';
import { maskText, secretsOfAction } from '../../src/alerts/secrets.ts';

for (const [text, expected] of [
  ['mysql://shop:p@ss/w0rd@db:3306/shop refused', 'mysql://***@db:3306/shop refused'],
  ['redis://:hunter2@cache', 'redis://***@cache'],
  ['https://t0ken@git.example/a', 'https://***@git.example/a'],
  ['GET https://a.example/v1?k=abc&b=2 failed', 'GET https://a.example/v1?k=***&b=*** failed'],
  ['https://a.example/hooks/Xy12Xy12Xy12Xy12Xy12/send', 'https://a.example/hooks/***/send'],
  ['sent Bearer abc.DEF-123 to it', 'sent Bearer *** to it'],
  ['Authorization: Token abc\nnext', 'Authorization: ***\nnext'],
  ['Server=db;Pwd={a;b};User=x', 'Server=db;Pwd=***;User=x'],
  ['host=db password=hunter2 port=5432', 'host=db password=*** port=5432'],
  ['{"apiKey":"a b","n":1}', '{"apiKey":***,"n":1}'],
  ['Command failed: mysqldump -phunter2 shop', 'Command failed: mysqldump -p*** shop'],
  ['curl -u me:hunter2 x', 'curl -u *** x'],
  ['bad eyJhbGc.eyJzdWI.c2ln here', 'bad *** here'],
  ['boom\n    at run (/site/job.js:1:1)\n    at next', 'boom'],
]) {
  test(`masks ${JSON.stringify(text)}`, () => assert.equal(maskText(text, []), expected));
}

test('ordinary errors stay as they are', () => {
  for (const text of [
    'connect ECONNREFUSED 127.0.0.1:5432',
    'https://api.example.com/v1/orders answered 503 Service Unavailable.',
    'password authentication failed for user "shop"',
    'Missing bearer token',
    'duplicate key: orders_pkey',
    "ENOENT: no such file or directory, open '/home/shop/releases/20260105123000/a.csv'",
  ]) {
    assert.equal(maskText(text, []), text);
  }
});

test('the values of secret variables are masked, and those of others are not', (t) => {
  const variables = {
    SHOP_API_KEY: 'a key/1',
    SHOP_DATABASE: 'postgres://shop:p%40ssw@db/shop',
    SHOP_AUTH: 'true',
    PASSENGER_APP_ENV: 'production',
  };
  Object.assign(process.env, variables);
  t.after(() => Object.keys(variables).map((name) => delete process.env[name]));
  assert.equal(
    maskText('a key/1, a%20key%2F1, p@ssw, true, production', []),
    '***, ***, ***, true, production',
  );
});

test('a job’s own password and header values are masked', () => {
  const known = secretsOfAction({
    type: 'url',
    auth: { username: 'shop', password: 'hunter2' },
    headers: { 'X-Access': 'Key opensesame', Accept: 'text/html' },
  });
  const text = `hunter2 ${btoa('shop:hunter2')} opensesame text/html`;
  assert.equal(maskText(text, known), '*** *** *** text/html');
});

test('a long text is cut after it has been masked', () => {
  const masked = maskText(`${'x'.repeat(995)}opensesame${'://a:'.repeat(100_000)}`, ['opensesame']);
  assert.equal(masked, `${'x'.repeat(995)}***:/…`);
});
