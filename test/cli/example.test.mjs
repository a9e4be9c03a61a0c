import assert from 'node:assert/strict';
import { test } from 'node:test';
import { exampleSite } from '../support/example.mjs';
import { eventually } from '../support/site.mjs';

test('the example site runs a job after a visit, and a task after a form', async (t) => {
  const site = exampleSite(t);
  const server = site.node(['server.mjs'], { env: { PORT: '0', ADMIN_PASSWORD: '' } });
  const [, url, password] = await server.says(/Admin: (\S+)\/admin\/ .*password (\S+)\)/);
  assert.doesNotMatch(server.stdout, / ran /);

  assert.match(await (await fetch(url)).text(), /A site with no cron/);
  await server.says(/count-visits ran \(visit\)/);
  await fetch(`${url}/sign`, { method: 'POST', body: new URLSearchParams({ name: '<Ada>' }) });
  await server.says(/thankGuest ran/);
  const page = await (await fetch(url)).text();
  assert.match(page, /count-visits<td[^>]*>succeeded/);
  assert.match(page, /Thank you, &#60;Ada&#62;!/);

  const headers = { authorization: `Basic ${btoa(`admin:${password}`)}` };
  assert.equal((await fetch(`${url}/admin/`)).status, 401);
  assert.equal((await fetch(`${url}/admin/`, { headers })).status, 200);

  assert.match(await site.text('run', 'guestbook/PruneCronjob'), /Entries removed: 0/);
  assert.match(await site.text('run', 'minute-report'), /New entries/);
  server.child.kill('SIGINT');
  assert.deepEqual([(await server.ended).code, server.stderr], [0, '']);
});

test('its newsletter shows its progress, and goes on where it was after a restart', async (t) => {
  const site = exampleSite(t);
  let sent = 0;
  for (const attempt of [1, 2]) {
    const server = site.node(['server.mjs'], { env: { PORT: '0' } });
    const [, url] = await server.says(/Site: +(\S+)/);
    await eventually(async () => {
      const page = await (await fetch(url)).text();
      return new RegExp(`<progress value="\\d+" max="200">.*Attempt ${attempt}: running`).test(
        page,
      );
    });
    server.child.kill('SIGINT');
    await server.ended;
    const [run] = await site.json('log', 'newsletter');
    assert.deepEqual([run.status, run.output], ['suspended', `Sending from member ${sent + 1}`]);
    sent = run.progress.done;
  }
});
