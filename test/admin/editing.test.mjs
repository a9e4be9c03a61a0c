import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { latch, MINUTE, scratchSite } from '../support/site.mjs';
import { basic, client } from './client.mjs';
import { SCHEDULES } from './schedules.mjs';

const run = () => {};
const handlers = { tidy() {} };
const YEARLY = { kind: 'cron', cron: '@yearly' };

test('saving a form that was not touched overrides nothing', async (t) => {
  const jobs = SCHEDULES.map((schedule, n) => ({
    id: `j${n}`,
    schedule,
    run,
    description: 'a\n b',
  }));
  const cron = scratchSite(t).start({ jobs, timezone: 'Europe/Berlin' });
  const { editor } = client(cron);
  for (const { id } of jobs) {
    const saved = await (await editor(id))({});
    assert.equal(saved.status, 303, saved.text);
    assert.equal((await cron.job(id)).declared, null);
  }
});

test('the fields that were left alone go on following the definition', async (t) => {
  const site = scratchSite(t);
  const job = { id: 'a', schedule: '@daily', run, timeout: '90m' };
  const old = site.start({ jobs: [job] });
  const save = await client(old).editor('a');
  await old.edit('a', { priority: 'high' });
  await save({ retries: '3' });
  await old.close();
  const cron = site.start({
    jobs: [{ ...job, schedule: '@hourly', timeout: 5000 }],
    timezone: 'Asia/Tokyo',
  });
  const { schedule, timeout, timezone, retries, priority } = await cron.job('a');
  assert.deepEqual(
    [schedule, timeout, timezone, retries, priority],
    ['@hourly', 5000, 'Asia/Tokyo', 3, 'high'],
  );
});

test('an edit keeps the other languages, and the exact start that it did not touch', async (t) => {
  const schedule = { every: '1h', start: '2026-10-25T01:30:00.250Z' };
  const description = { en: 'Tidy', de: 'Aufräumen' };
  const cron = scratchSite(t).start({
    jobs: [{ id: 'a', schedule, description, run }],
    timezone: 'Europe/Berlin',
  });
  const save = await client(cron).editor('a', { 'accept-language': 'de-AT' });
  await save({ every: '2 hours', description: 'Putzen' });
  const job = await cron.job('a');
  assert.deepEqual(job.schedule, { ...schedule, every: '2h' });
  assert.deepEqual(job.descriptions, { en: 'Tidy', de: 'Putzen' });
});

test('bad input names its cause, keeps what was typed and changes nothing', async (t) => {
  const cron = scratchSite(t).start({ jobs: [{ id: 'a', schedule: '@daily', run }] });
  const save = await client(cron).editor('a');
  for (const [fields, cause] of [
    [{ cron: '61 * * * *' }, /61/],
    [{ cron: '' }, /needs a cron expression/],
    [{ kind: 'daily', endTime: '10:00' }, /a date for its end/],
    [{ timezone: 'Europe/Berln' }, /Berln/],
    [{ timeout: '5' }, /no unit/],
    [{ timeout: '' }, /Timeout: .*cannot be empty/],
    [{ retries: 'two' }, /whole number/],
  ]) {
    const page = await save({ ...fields, description: 'Typed with care' });
    assert.equal(page.status, 400);
    assert.match(/role="alert".*?<\/div>/s.exec(page.body)[0], cause);
    assert.match(page.body, /value="Typed with care"/);
  }
  assert.equal((await cron.job('a')).declared, null);
});

test('the server enforces each lock, and the page says why', async (t) => {
  const job = { id: 'a', schedule: '@daily', run, canBeEdited: false, canBeDisabled: false };
  const cron = scratchSite(t).start({ jobs: [job] });
  const { send, post } = client(cron);
  assert.match((await send('?page=jobs')).text, /forbids disabling and editing/);
  assert.equal((await send('?page=edit&id=a')).status, 403);
  for (const action of ['disable', 'edit', 'remove']) {
    assert.equal((await post({ do: action, target: 'a', retries: '1' })).status, 403);
  }
  assert.equal((await cron.job('a')).declared, null);
});

test('without allowCode, no form creates or changes code or a capture file', async (t) => {
  const site = scratchSite(t);
  const cron = site.start({ handlers, execute: false });
  const url = 'http://127.0.0.1/unused';
  const code = [
    { command: 'echo hi' },
    { script: '1' },
    { module: 'job.js' },
    { url, capture: '>out.txt' },
  ];
  for (const [n, action] of [...code, { url }].entries()) {
    await cron.schedule({ id: `j${n}`, schedule: '@yearly', ...action });
  }
  await cron.edit('j0', { command: 'true' });
  const before = await cron.jobs();
  const { post } = client(cron);
  const refused = async (fields, status = 403) =>
    assert.equal((await post({ ...YEARLY, ...fields })).status, status, JSON.stringify(fields));
  for (const action of code) {
    const [does] = Object.keys(action);
    for (const form of [{ do: 'schedule' }, { do: 'enqueue' }, { do: 'edit', target: 'j4' }]) {
      await refused({ ...form, ...action, does });
      await refused({ ...form, ...action, does: 'handler', handler: 'tidy' });
      await refused({ ...form, ...action, does, shown: JSON.stringify({ ...YEARLY, does }) });
    }
  }
  await refused({ do: 'edit', target: 'j0', does: 'handler', handler: 'tidy' });
  await refused({ do: 'edit', target: 'j1', language: 'vbscript' });
  await refused({ do: 'edit', target: 'j3', url: `${url}/other` });
  await refused({ do: 'edit', target: 'j3', capture: '' });
  await refused({ do: 'reset', target: 'j0' });
  await refused({ do: 'schedule', name: 'j0', does: 'url', url }, 409);
  await refused({ do: 'schedule', does: 'handler', handler: 'constructor' }, 400);
  assert.deepEqual(await cron.jobs(), before);
  assert.deepEqual(await cron.tasks(), []);

  assert.equal((await post({ do: 'edit', target: 'j3', retries: '1' })).status, 303);
});

test('with allowCode, a command can be added, and is kept by an edit that does not show it', async (t) => {
  const cron = scratchSite(t).start();
  const { post, editor } = client(cron, { allowCode: true });
  await post({
    do: 'schedule',
    name: 'a',
    does: 'command',
    command: 'echo one',
    capture: '>out.txt',
    ...YEARLY,
  });
  await (await editor('a'))({ command: '', capture: '' });
  assert.equal((await cron.job('a')).action.capture, undefined);
  assert.match((await cron.runNow('a')).output, /one/);
});

async function listener(t) {
  const server = createServer(async (request, response) => {
    const { authorization, 'x-key': key } = request.headers;
    server.last = { url: request.url, authorization, key, body: await text(request) };
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  return Object.assign(server, { origin: `http://127.0.0.1:${server.address().port}` });
}

test("a URL's secrets are never shown, survive an edit, and stay with their origin", async (t) => {
  const [one, two] = [await listener(t), await listener(t)];
  const cron = scratchSite(t).start();
  const { send, post, editor } = client(cron);
  const secrets = { username: 'me', password: 'hush1', headers: 'X-Key: hush2', body: 'hush3' };
  const form = { name: 'a', does: 'url', method: 'GET', ...secrets, ...YEARLY };
  await post({ ...form, do: 'schedule', url: `${one.origin}/?token=hush4` });
  await (await editor('a'))({ retries: '1', url: '' });
  const { id } = await cron.runNow('a');
  const sent = { ...basic('hush1', 'me'), key: 'hush2', body: 'hush3' };
  assert.deepEqual(one.last, { url: '/?token=hush4', ...sent });
  for (const page of [
    'overview',
    'jobs',
    'job&id=a',
    'edit&id=a',
    'history',
    `run&job=a&id=${id}`,
  ]) {
    const { status, body } = await send(`?page=${page}`);
    assert.equal(status, 200);
    assert.doesNotMatch(body, /hush/);
  }

  await (await editor('a'))({ url: `${one.origin}/next` });
  await cron.runNow('a');
  assert.deepEqual(one.last, { url: '/next', ...sent });
  const bare = { url: '/', authorization: undefined, key: undefined, body: '' };
  const moved = await (await editor('a'))({ url: two.origin });
  assert.match(moved.text, /not get the user name and password, the header X-Key and the body/);
  await (await editor('a'))({ url: two.origin, forget: 'on' });
  await cron.runNow('a');
  assert.deepEqual(two.last, bare);

  await (await editor('a'))(secrets);
  await (await editor('a'))({ forget: 'on' });
  await cron.runNow('a');
  assert.deepEqual(two.last, bare);
});

test('a job for a time that has passed runs at once, and the page still confirms it', async (t) => {
  const cron = scratchSite(t).start({ handlers });
  const { post, send } = client(cron);
  const form = { name: 'a', does: 'handler', handler: 'tidy', kind: 'at', atDate: '2020-01-01' };
  assert.match((await post({ ...form, do: 'preview' }, '?page=add')).text, /runs at once/);
  const { headers } = await post({ ...form, do: 'schedule' });
  await cron.runDue();
  assert.equal(await cron.job('a'), null);
  assert.match((await send(headers.location)).text, /The job was added/);
});

test('in a pause, a job for a time that has passed is not said to run at once', async (t) => {
  const cron = scratchSite(t).start({ handlers: { tidy() {} } });
  await cron.pause();
  const { post, send } = client(cron);
  const job = { does: 'handler', handler: 'tidy', kind: 'at', atDate: '2020-01-01' };
  const { headers } = await post({ do: 'schedule', ...job }, '?page=add');
  const { text } = await send(headers.location);
  assert.match(text, /The job was added\. Everything is paused/);
  assert.doesNotMatch(text, /runs at once/);
});

test("the preview of an untouched schedule keeps the job's own rhythm", async (t) => {
  const site = scratchSite(t);
  const cron = site.start({ jobs: [{ id: 'a', schedule: { every: '1h', count: 3 }, run }] });
  await cron.runDue();
  await site.runAt('12:47', cron);
  const { text } = await client(cron).send('?page=edit&id=a');
  assert.deepEqual(text.match(/\d\d:\d\d(?= in )/g), ['13:30', '14:30']);
  await assert.rejects(cron.upcoming('a', { count: Infinity }), /"count"/);
});

test('a pending retry is shown, and can be cancelled', async (t) => {
  const site = scratchSite(t);
  const fail = t.mock.fn(() => Promise.reject(new Error('no')));
  const cron = site.start({ jobs: [{ id: 'a', schedule: '@hourly', run: fail, retries: 3 }] });
  await cron.ready();
  await site.runAt('13:00', cron);
  const { pendingRun, lastRun } = await cron.job('a');
  assert.deepEqual(pendingRun, { id: lastRun.id, attempt: 2 });
  const { send, post } = client(cron);
  assert.match((await send('?page=jobs')).text, /Retry pending.*Run now Cancel retry/);
  assert.equal((await post({ do: 'cancelRun', target: 'a' })).status, 303);
  assert.doesNotMatch((await send('?page=jobs')).text, /Cancel retry|Retry pending/);
  await site.runAt('13:30', cron);
  assert.equal(fail.mock.callCount(), 1);
});

test('a form that is sent twice at once, to two processes, acts once', async (t) => {
  const site = scratchSite(t);
  const crons = [1, 2].map(() => site.start({ handlers, execute: false }));
  const clients = crons.map((cron) => client(cron));
  const token = await clients[0].token();
  const twice = (form) =>
    Promise.all(clients.map(({ post }) => post({ token, ...form }, '?page=add')));
  const job = { do: 'schedule', does: 'handler', handler: 'tidy', ...YEARLY };

  const refusals = await twice({ ...job, retries: 'two' });
  assert.deepEqual(
    refusals.map(({ status }) => status),
    [400, 400],
  );
  const places = (await twice(job)).map(({ headers }) => headers.location);
  const jobs = await crons[0].jobs();
  assert.equal(jobs.length, 1);
  const texts = [];
  for (const place of places) {
    assert.ok(place.startsWith(`?page=job&id=${jobs[0].id}&`));
    texts.push((await clients[1].send(place)).text);
    assert.match(texts.at(-1), /The job was added/);
    assert.doesNotMatch((await clients[0].send(place)).text, /The job was added/);
  }
  assert.equal(texts.filter((text) => /sent more than once/.test(text)).length, 1);
});

test('a form whose process died is neither carried out again nor called done', async (t) => {
  const site = scratchSite(t);
  const [dying, cron] = [1, 2].map(() => site.start({ handlers, execute: false }));
  const { post, send, token } = client(cron);
  const form = { token: await token(), do: 'enqueue', does: 'handler', handler: 'tidy' };
  const began = latch();
  t.mock.method(dying, 'enqueue', () => new Promise(() => began.resolve()));
  client(dying).post(form);
  await began;
  site.now += 2 * MINUTE;
  const { text } = await send((await post(form)).headers.location);
  assert.match(text, /sent more than once/);
  assert.doesNotMatch(text, /was submitted/);
  assert.deepEqual(await cron.tasks(), []);
});

test('a form with a bad token is shown again only if it came from this site', async (t) => {
  const cron = scratchSite(t).start({ handlers });
  const { post } = client(cron);
  const form = { token: 'void', do: 'schedule', does: 'handler', handler: 'tidy', ...YEARLY };
  const host = 'shop.test';
  for (const [headers, isShown] of [
    [{ 'sec-fetch-site': 'same-origin' }, true],
    [{ host, origin: 'http://shop.test' }, true],
    [{ host, origin: 'http://other.shop.test' }, false],
    [{ host }, false],
  ]) {
    const { status, body } = await post({ ...form, description: 'Typed' }, '?page=add', headers);
    assert.deepEqual([status, body.includes('value="Typed"')], [403, isShown]);
  }
  assert.deepEqual(await cron.jobs(), []);
});

test('a job with the name and time of one that has finished runs again', async (t) => {
  const tidy = t.mock.fn();
  const cron = scratchSite(t).start({ handlers: { tidy } });
  const form = { name: 'a', does: 'handler', handler: 'tidy', kind: 'at', atDate: '2020-01-01' };
  for (const count of [1, 2]) {
    await client(cron).post({ ...form, do: 'schedule' });
    await cron.runDue();
    assert.equal(tidy.mock.callCount(), count);
  }
});

test('a setting that is set back by hand follows the definition again', async (t) => {
  const site = scratchSite(t);
  const job = { id: 'a', schedule: '@daily', run };
  const old = site.start({ jobs: [job] });
  for (const retries of ['2', '0']) await (await client(old).editor('a'))({ retries });
  await old.close();
  assert.equal((await site.start({ jobs: [{ ...job, retries: 5 }] }).job('a')).retries, 5);
});

test('a form takes the largest arguments, and keeps what was typed if they are too large', async (t) => {
  const cron = scratchSite(t).start({ jobs: [{ id: 'a', schedule: '@daily', run }] });
  const save = await client(cron).editor('a');
  const args = 'é'.repeat(500_000);
  await save({ args: JSON.stringify(args) });
  assert.ok((await cron.job('a')).args === args);
  const { text } = await save({ args: JSON.stringify(`${args}${'b'.repeat(100_000)} the end`) });
  assert.ok(text.includes('over the limit') && text.includes('b the end'));
});

test('arguments are saved exactly as they were typed, or refused', async (t) => {
  const args = { text: 'a\u202eb\u007f', order: 7 };
  const run = ({ args = 'none', log }) => log(args);
  const cron = scratchSite(t).start({ jobs: [{ id: 'a', schedule: '@daily', run, args }] });
  const { send, editor } = client(cron);
  const shown = JSON.parse((await send('?page=edit&id=a')).hidden('shown')).args;
  const save = await editor('a');
  assert.match((await save({ args: '{"id": 12345678901234567891}' })).text, /would be rounded/);
  await save({ args: shown.replace('"order":7', '"order":8') });
  assert.deepEqual((await cron.job('a')).args, { ...args, order: 8 });
  await save({ args: '' });
  assert.equal('args' in (await cron.job('a')), false);
  assert.equal((await cron.runNow('a')).output, 'none');
});

test('an added job that may not be disabled cannot be removed on the page', async (t) => {
  const cron = scratchSite(t).start({ handlers });
  await cron.schedule({ id: 'a', schedule: '@yearly', handler: 'tidy', canBeDisabled: false });
  assert.equal((await client(cron).post({ do: 'remove', target: 'a' })).status, 403);
  assert.ok(await cron.job('a'));
});

test('without allowCode, a reset does not bring back a command', async (t) => {
  const cron = scratchSite(t).start({ handlers });
  await cron.schedule({ id: 'a', schedule: '@yearly', command: 'true' });
  await cron.edit('a', { handler: 'tidy' });
  assert.equal((await client(cron).post({ do: 'reset', target: 'a' })).status, 403);
  assert.equal((await cron.job('a')).action.type, 'handler');
});

test('a job keeps the zone that the form shows when CRON_TZ= is deleted', async (t) => {
  const jobs = [{ id: 'a', schedule: 'CRON_TZ=Asia/Tokyo 0 9 * * *', run }];
  const cron = scratchSite(t).start({ jobs, timezone: 'UTC' });
  const save = await client(cron).editor('a');
  await save({ kind: 'cron', cron: '0 9 * * *', timezone: 'Asia/Tokyo' });
  const { schedule, timezone } = await cron.job('a');
  assert.deepEqual([schedule, timezone], ['0 9 * * *', 'Asia/Tokyo']);
});
