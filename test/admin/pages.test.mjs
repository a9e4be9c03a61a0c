import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { test } from 'node:test';
import { build } from 'esbuild';
import { SCRIPT } from '../../src/admin/assets/script.ts';
import { memoryStore } from '../../src/store/memory.ts';
import { ENTRY } from '../support/child.mjs';
import { DAY, eventually, HOUR, latch, MINUTE, scratchSite } from '../support/site.mjs';
import { client } from './client.mjs';
import { busyShop } from './shop.mjs';

const run = () => {};
const manyJobs = (length, more) =>
  Array.from({ length }, (_, n) => ({ id: `job-${n}`, schedule: '@hourly', run, ...more }));

test('the timeline gives failed, late and caught-up runs a shape and words', async (t) => {
  const { send } = client((await busyShop(t)).cron);
  const { text, body } = await send('');
  assert.match(text, /SyncStock 40 runs, 2 failed, 2 late, 1 caught up/);
  assert.match(text, /Last trigger 2m ago By a visit/);
  const row = /SyncStock<\/a>.*?<\/svg><\/div>/s.exec(body)[0];
  const shapes = (kind) =>
    [...row.matchAll(new RegExp(`class="${kind}" d="([^"]*)`, 'g'))].map((m) => m[1]);
  const kinds = ['failed', 'late', 'caught', 'coming'].map(shapes);
  assert.deepEqual(
    kinds.map(({ length }) => length),
    [2, 2, 1, 16],
  );
  assert.equal(new Set([...kinds.flat(), ...shapes('ok')]).size, 5);
  assert.match((await send('?range=3h')).text, /SyncStock 6 runs, 1 late/);
});

test('times follow the zone, also across a clock change', async (t) => {
  const site = scratchSite(t);
  site.now = Date.parse('2026-03-29T01:30Z');
  const { send } = client(site.start({ jobs: manyJobs(1), timezone: 'Europe/Berlin' }));
  const { text } = await send('?range=3h');
  assert.match(text, /7 days Sun 01:00 03:00 04:00 now/);
  assert.match(text, /As of Sun 29 Mar, 03:30/);
});

test("a description is in the browser's language", async (t) => {
  const description = { '': 'Plain', de: 'Deutsch', 'pt-BR': 'Brasileiro' };
  const { send } = client(scratchSite(t).start({ jobs: manyJobs(1, { description }) }));
  for (const [header, word] of [
    ['de-CH,en;q=0.5', 'Deutsch'],
    ['en-GB,de;q=0.9', 'Plain'],
    ['de;q=0.1, fr, pt;q=0.7', 'Brasileiro'],
    ['de;q=0,*', 'Plain'],
  ]) {
    const { text } = await send('?page=jobs', { headers: { 'accept-language': header } });
    assert.match(text, new RegExp(`job-0 ${word}`));
  }
});

test('ids, descriptions, errors and output stay text on every page', async (t) => {
  const id = `"'><x-y a=b>&#?`;
  const words = `</textarea></pre>${id}\u001b[31m\u0007\u202e`;
  const fail = ({ log }) => {
    log(words);
    throw new Error(words);
  };
  const jobs = [id, '__proto__'].map((id) => ({
    id,
    schedule: '@daily',
    description: words,
    run: fail,
  }));
  const cron = scratchSite(t).start({ jobs, handlers: { [id]: fail } });
  const ran = await cron.runNow(id);
  await cron.enqueue({
    handler: id,
    id,
    args: { [id]: words },
    group: id,
    description: words,
    wait: true,
  });
  const { send, post } = client(cron, { title: words });
  for (const query of [
    ...['overview', 'problems', 'jobs', 'history', 'add', 'submit'].map((page) => ({ page })),
    ...['job', 'edit', 'run', 'task'].map((page) => ({ page, id })),
    { page: 'run', id: ran.id, job: id },
    { page: 'job', id: '__proto__' },
    { page: 'queue', state: 'failed' },
    { page: 'task', id, reveal: 1 },
    ...['queue', 'retry-all', 'cancel-all'].map((page) => ({
      page,
      state: 'failed',
      kind: `handler:${id}`,
      group: id,
    })),
    { page: 'jobs', search: words, done: words, [words]: words },
    { page: 'history', job: words },
  ]) {
    const { status, body, text } = await send(`?${new URLSearchParams(query)}`);
    assert.equal(status, 200, query.page);
    assert.doesNotMatch(body, /<x-y|\u202e|[^\P{Cc}\n]/u, query.page);
    assert.ok(text.includes(id));
  }
  assert.equal((await post({ do: 'disable', target: '__proto__' })).status, 303);
  assert.equal((await send('?page=constructor')).status, 404);
  for (const query of [
    'history&status=toString',
    'history&since=1',
    'cancel-all&kind=mail',
    'retry-all&state=waiting',
  ]) {
    assert.equal((await send(`?page=${query}`)).status, 400, query);
  }
});

test('lists are paged, and a page past the end gives the last one', async (t) => {
  const cron = scratchSite(t).start({ jobs: manyJobs(60) });
  const { send } = client(cron);
  const ids = async (query) => (await send(`?page=jobs&${query}`)).text.match(/job-\d+/g);
  assert.equal((await ids('offset=nonsense')).length, 25);
  assert.equal((await ids('offset=25'))[0], 'job-25');
  assert.equal((await ids('offset=9999'))[0], 'job-50');
  assert.equal((await ids('search=B-5')).length, 11);
  await cron.edit('job-7', { description: 'İstanbul feed' });
  await cron.edit('job-9', { description: 'Feed the feed' });
  assert.deepEqual(await ids('search=feed'), ['job-7', 'job-9']);
  assert.match((await send('?page=jobs&search=1job')).text, /No job matches/);
});

test('a page far down a long queue, and its counts, follow a change', async (t) => {
  const site = scratchSite(t);
  const cron = site.start({ handlers: { run } });
  const runAt = new Date(site.now + DAY);
  await Promise.all(
    Array.from({ length: 5100 }, (_, n) => cron.enqueue({ handler: 'run', id: `t${n}`, runAt })),
  );
  const { send, post } = client(cron);
  const page = async () => (await send('?page=queue&offset=5000')).text;
  assert.match(await page(), /Waiting 5,100 .*Actions run t5000 /);
  await post({ do: 'cancelTask', target: 't0' });
  assert.match(await page(), /Waiting 5,099 .*Actions run t5001 /);
});

test('the pages of a long queue on a server share one count, and the API stays exact', async (t) => {
  const site = scratchSite(t);
  let counts = 0;
  const connect = async (member) => {
    const connection = await memoryStore().connect(member);
    const tally = connection.tally.bind(connection);
    const counted = (group) => tally(group).finally(() => counts++);
    return Object.assign(connection, { remote: true, tally: counted });
  };
  const cron = site.start({ store: { connect }, handlers: { run } });
  const runAt = new Date(site.now + DAY);
  const task = (id) => ({ handler: 'run', id, runAt });
  await cron.enqueueMany(Array.from({ length: 5100 }, (_, n) => task(`t${n}`)));
  const { send, post } = client(cron);
  for (const query of ['', '?page=task&id=t0', '?page=queue']) {
    assert.equal((await send(query)).status, 200);
  }
  assert.equal(counts, 1);

  await cron.enqueue(task('more'));
  assert.equal((await cron.queue({ countsMaxAge: MINUTE }))[0].waiting, 5100);
  assert.equal((await cron.status({ countsMaxAge: MINUTE })).tasks.waiting, 5100);
  assert.equal((await cron.queue())[0].waiting, 5101);
  await post({ do: 'cancelTask', target: 't0' });
  assert.match((await send('?page=queue')).text, /Waiting 5,100 /);
});

test('a flood of problems is summed up, and hides no other kind', async (t) => {
  const site = scratchSite(t);
  const fail = () => Promise.reject(new Error('out of paper'));
  const cron = site.start({
    jobs: [...manyJobs(600), { id: 'last', schedule: '@yearly', run: fail }],
  });
  const { send } = client(cron);
  assert.match((await send('')).text, /Healthy/);
  await cron.runNow('last');
  site.now += 2 * HOUR;
  const { text } = await send('');
  assert.match(text, /601 errors.*598 more of this kind.*out of paper/);
  assert.equal(text.match(/is overdue/g).length, 2);
  assert.match((await send('?page=problems&kind=overdue&offset=25')).text, /26 to 50 of 600/);
});

test('a backlog shows how far it has come', async (t) => {
  const site = scratchSite(t);
  const held = latch();
  let runs = 0;
  const job = {
    id: 'a',
    schedule: '* * * * *',
    catchUp: 'all',
    run: () => (++runs === 5 ? held : null),
  };
  const cron = site.start({ jobs: [job] });
  await cron.ready();
  const done = site.runAt(site.now + 20 * MINUTE, cron);
  await eventually(() => runs === 5);
  const { text, body } = await client(cron).send('?page=jobs');
  held.resolve();
  await done;
  assert.match(text, /15 slots behind/);
  assert.match(body, /<progress [^>]*value="4" max="19"/);
});

test('it works from a bundle of one file', async (t) => {
  const site = scratchSite(t);
  const outfile = join(site.folder, 'bundle.cjs');
  const contents = "module.exports = require('../../src/admin/admin.ts')";
  const stdin = { contents, resolveDir: import.meta.dirname };
  await build({ stdin, outfile, bundle: true, platform: 'node', logLevel: 'silent' });
  const { createAdmin } = createRequire(import.meta.url)(outfile);
  const handle = createAdmin(site.start({ jobs: manyJobs(1) }), { authorize: () => true });
  const { body } = await handle({ method: 'GET', url: '/?page=edit&id=job-0', header() {} });
  assert.match(body, /<style>.*Every hour.*Mon 5 Jan, 13:00/s);
});

test('spilled tasks are counted and cancelled by handler', async (t) => {
  const cron = scratchSite(t).start({ handlers: { a: run, b: run }, queue: { sizeLimit: 1 } });
  await cron.pause();
  for (const handler of 'aabbb') await cron.enqueue({ handler });
  const { send, post } = client(cron);
  const filter = 'state=spilled&kind=handler:b';
  assert.match((await send(`?page=queue&${filter}`)).text, /Waiting 0 Running 0 Spilled 3 /);
  const { headers } = await post({ do: 'cancelTasks', count: 3 }, `?page=cancel-all&${filter}`);
  assert.match((await send(headers.location)).text, /3 tasks were cancelled.*No spilled tasks/);
  assert.equal(await cron.countTasks({ handler: 'a' }), 2);
});

test('the page of a job that has finished for good shows its runs', async (t) => {
  const site = scratchSite(t);
  const cron = site.start({ handlers: { run } });
  await cron.schedule({ id: 'once', handler: 'run', schedule: { at: '2026-01-05T13:00' } });
  await site.runAt('13:00', cron);
  const { send } = client(cron);
  assert.match((await send('?page=job&id=once')).text, /This job is gone.* once Succeeded/);
  assert.equal((await send('?page=job&id=never')).status, 404);
});

test('the page after a change on another process has fresh counts of a long queue', async (t) => {
  const site = scratchSite(t);
  const cron = site.start({ handlers: { run } });
  const runAt = new Date(site.now + DAY);
  await cron.enqueueMany(
    Array.from({ length: 5100 }, (_, n) => ({ handler: 'run', id: `t${n}`, runAt })),
  );
  const [one, other] = [client(cron), client(site.start({ handlers: { run } }))];
  for (const _ of [1, 2]) assert.match((await other.send('')).text, /5,100 waiting/);
  const { headers } = await one.post({ do: 'cancelTask', target: 't0' });
  assert.match((await other.send(headers.location)).text, /5,099 waiting/);
});

test('the build leaves the script for the browser as it was written', async (t) => {
  const { admin } = createRequire(ENTRY)('./fetch.js');
  const page = admin(scratchSite(t).start(), { authorize: () => true });
  const body = await (await page(new Request('http://site.test/'))).text();
  assert.equal(/<script>(.*)<\/script>/s.exec(body)[1], SCRIPT);
});
