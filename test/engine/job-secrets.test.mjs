import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { maskUrl } from '../../src/actions/url-secrets.ts';
import { unless } from '../../src/store/file/folder.ts';
import { latestGeneration } from '../../src/store/file/names.ts';
import { spawnSite } from '../support/child.mjs';
import { echoServer } from '../support/echo-server.mjs';
import { forgetSecrets } from '../support/forgotten-secrets.mjs';
import { eventually, scratchSite } from '../support/site.mjs';

const TOKEN = 'q7Zk2LmP9xW4vB8nR3tY6cHd';

test('an address is masked where it holds a secret, and nowhere else', () => {
  for (const rest of [
    '/?postcode=10115&zip_code=1&countryCode=de&author=ann&keyword=tea&design=2&passengers=3',
    '/reports/generateMonthlyReport/2026-01-05/top-10-products-of-2025.html',
    '/?from=2026-01-05T12:00:00Z&id=12345678901234567890',
  ]) {
    assert.equal(maskUrl(`https://a.example${rest}`), `https://a.example${rest}`);
  }
  for (const masked of [
    'https://a.example/?token=***&apiKey=***&code=***&cronkey=***&authorization=***&tokencode=***',
    'https://a.example/?k=***#access_token=***',
    'https://hooks.example/***/***',
    'https://a.example/api/webhooks/***/***',
    'https://a.example/ping/***/start',
  ]) {
    const uuid = '5bf66975-d4c7-4bf5-bcc8-b8d8a82ea278';
    for (const secret of [TOKEN, uuid]) {
      assert.equal(maskUrl(masked.replaceAll('***', secret)), masked);
    }
  }
});

test("a webhook's path shows in no task, run or problem, though the server repeats it", async (t) => {
  const { origin } = await echoServer(t, 404);
  const site = scratchSite(t);
  const cron = site.start();
  const { status } = await cron.enqueue({ url: `${origin}/in/${TOKEN}`, wait: true });
  assert.equal(status, 'failed');
  const tasks = await cron.tasks();
  assert.equal(tasks[0].action.text, `GET ${origin}/…`);
  const shown = [tasks, await cron.runs(), await cron.health(), site.logged];
  assert.doesNotMatch(JSON.stringify(shown), new RegExp(TOKEN));
});

test('*** in an edit stands for the stored value, on the same server only', async (t) => {
  const [one, two] = [await echoServer(t), await echoServer(t)];
  const cron = scratchSite(t).start();
  await cron.schedule({
    id: 'a',
    schedule: '@yearly',
    url: `${one.origin}/${TOKEN}?token=t&page=1`,
    auth: { username: 'me', password: 'old' },
    headers: { 'X-One': '1' },
  });
  const { maskedUrl } = (await cron.job('a')).action;
  await cron.edit('a', {
    url: maskedUrl.replace('page=1', 'page=2'),
    auth: { username: '***', password: 'new' },
    headers: { 'x-one': '***', 'X-Two': '2' },
  });
  await cron.runNow('a');
  const { url, login, headers } = one.last;
  assert.deepEqual(
    [url, login, headers['x-one'], headers['x-two']],
    [`/${TOKEN}?token=t&page=2`, 'me:new', '1', '2'],
  );
  for (const edit of [
    { url: `${two.origin}/?token=***` },
    { url: two.origin, auth: { username: 'me', password: '***' } },
    { url: `${one.origin}/?key=***` },
    { url: `${one.origin}/?token=***x` },
    { url: `${one.origin}/***/***` },
    { headers: { 'X-Three': '***' } },
  ]) {
    await assert.rejects(cron.edit('a', edit), /no saved value/, JSON.stringify(edit));
  }
  await assert.rejects(cron.schedule({ url: maskedUrl }), /no saved value/);
});

test('a reset brings back no secret that was forgotten or replaced', async (t) => {
  const server = await echoServer(t);
  const cron = scratchSite(t).start();
  const job = { schedule: '@yearly', url: `${server.origin}/old` };
  const auth = { username: 'me', password: 'old' };
  await cron.schedule({ id: 'a', ...job, auth, headers: { 'X-Key': 'old' }, body: 'old' });
  await cron.edit('a', { url: `${server.origin}/new`, auth: null, body: null });
  await cron.edit('a', { headers: { 'X-Key': 'new' } });
  await cron.reset('a');
  await cron.runNow('a');
  const { url, login, headers, body } = server.last;
  assert.deepEqual([url, login, headers['x-key'], body], ['/old', null, 'new', '']);

  await cron.schedule({ id: 'b', ...job, url: `${job.url}?token=old` });
  await cron.edit('b', { url: `${job.url}?token=new` });
  await cron.reset('b');
  await cron.runNow('b');
  assert.equal(server.last.url, '/old?token=new');

  const command = [process.execPath, '-p', 'process.env.A + " " + process.env.B'];
  await cron.schedule({ id: 'c', schedule: '@yearly', command, env: { A: 'a', B: 'b' } });
  await cron.edit('c', { env: { A: '***' } });
  await cron.reset('c');
  assert.match((await cron.runNow('c')).output, /a undefined/);
});

test("an owner's new password outlasts the site scheduling the job again", async (t) => {
  const server = await echoServer(t);
  const cron = scratchSite(t).start();
  const auth = { username: 'me', password: 'old' };
  const job = { id: 'a', schedule: '@yearly', url: server.origin, auth };
  await cron.schedule(job);
  await cron.edit('a', { auth: { ...auth, password: 'new' } });
  await cron.schedule(job);
  await cron.runNow('a');
  assert.equal(server.last.login, 'me:new');
});

/** The secrets that are in any of the site's files. */
function secretsOnDisk({ folder }) {
  const texts = readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) =>
      unless(['ENOENT'], () => readFileSync(join(parentPath, name), 'utf8')),
    );
  return [...new Set(texts.join().match(/(gone|kept)-\w+/g))].join();
}

const KEYED = { id: 'keyed', schedule: '@yearly', url: 'https://example.com/?token=gone-token' };
const PLAIN = { ...KEYED, url: 'https://example.com/' };

test("forgotten secrets soon leave the store's files, on a site that does nothing more", async (t) => {
  const site = scratchSite(t);
  const cron = site.start();
  await forgetSecrets(cron, (await echoServer(t)).origin);
  await eventually(() => secretsOnDisk(site) === 'kept-password');
  await cron.schedule(KEYED);
  await cron.remove('keyed');
  await eventually(() => secretsOnDisk(site) === 'kept-password');
});

for (const [name, [first, drop]] of Object.entries({
  edit: [KEYED, (cron) => cron.edit('keyed', { url: PLAIN.url })],
  reset: [PLAIN, (cron) => cron.edit('keyed', { url: KEYED.url }).then(() => cron.reset('keyed'))],
  remove: [KEYED, (cron) => cron.remove('keyed')],
  schedule: [KEYED, (cron) => cron.schedule(PLAIN)],
})) {
  test(`a secret that ${name} drops is off the disk once the cron has closed`, async (t) => {
    const site = scratchSite(t);
    const cron = site.start();
    await cron.schedule(first);
    await drop(cron);
    await cron.close();
    assert.equal(secretsOnDisk(site), '');
  });
}

test('a secret that a killed process dropped is erased by the next', async (t) => {
  const site = scratchSite(t);
  const drop = async ({ start, data }) => {
    const cron = start();
    await cron.schedule(data);
    await cron.remove(data.id);
    process.kill(process.pid, 'SIGKILL');
  };
  await spawnSite(t, site, drop, KEYED).ended;
  assert.equal(secretsOnDisk(site), 'gone-token');
  await site.start().schedule(PLAIN);
  await eventually(() => secretsOnDisk(site) === '');
});

test('the journal is rewritten once for dropped secrets, and not for other edits', async (t) => {
  const site = scratchSite(t);
  const cron = site.start();
  await cron.schedule(KEYED);
  await cron.edit('keyed', { url: PLAIN.url });
  await eventually(() => secretsOnDisk(site) === '');
  await cron.edit('keyed', { retries: 2 });
  await cron.disable('keyed');
  await cron.close();
  assert.equal(latestGeneration(site.stateDir), 2);
});
