import assert from 'node:assert/strict';
import { appendFileSync, readdirSync, readFileSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { scratchSite } from '../support/site.mjs';

const queue = { pickupDir: 'pickup', priorityDir: 'priority' };
const documentOf = (value) =>
  `<job><handler>note</handler><argument><value>${value}</value></argument></job>`;
const filesIn = (site, dir) =>
  readdirSync(join(site.root, dir)).filter((name) => name !== '.taking');

function noting() {
  const seen = [];
  return { seen, handlers: { note: ({ args }) => void seen.push(...args) } };
}

test('over the limit, ordinary tasks spill, and come back whole and in order', async (t) => {
  const site = scratchSite(t);
  const { seen, handlers } = noting();
  const producer = site.start({ execute: false, queue: { sizeLimit: 2 } });
  const values = Array.from({ length: 80 }, (_, n) => ({ n, text: '<\0\r\n]]>' }));
  await Promise.all(values.map((value) => producer.enqueue({ handler: 'note', args: [value] })));
  await producer.enqueue({ handler: 'note', args: ['high'], priority: 'high' });
  await producer.enqueue({ handler: 'note', args: ['grouped'], group: 'g' });
  assert.deepEqual((await producer.status()).tasks, {
    waiting: 4,
    running: 0,
    failed: 0,
    spilled: 78,
  });
  assert.deepEqual(
    (await producer.tasks({ offset: 3, limit: 2 })).map(({ state }) => state),
    ['waiting', 'spilled'],
  );
  await producer.close();
  await site.start({ handlers, concurrency: 1, queue: { sizeLimit: 2 } }).runDue();
  assert.deepEqual(seen, ['high', ...values.slice(0, 2), 'grouped', ...values.slice(2)]);
});

test('a spilled id is not added again, can be cancelled, and outlasts the limit', async (t) => {
  const site = scratchSite(t);
  const { seen, handlers } = noting();
  const options = { execute: false, queue: { sizeLimit: 1 } };
  const [a, b] = [site.start(options), site.start(options)];
  for (const id of ['one', 'two', 'three']) await a.enqueue({ id, handler: 'note', args: [id] });
  await b.enqueue({ id: 'two', handler: 'note', args: ['again'], priority: 'urgent' });
  await b.enqueue({ id: 'one', handler: 'note', args: ['again'] });
  await b.cancelTask('three');
  await Promise.all([a.close(), b.close()]);
  await site.start({ handlers }).runDue();
  assert.deepEqual(seen, ['one', 'two']);
});

test('a caller can wait for a task that spills', async (t) => {
  const { handlers } = noting();
  const cron = scratchSite(t).start({ handlers, queue: { sizeLimit: 1 } });
  const runs = await Promise.all(
    [1, 2, 3, 4].map((n) => cron.enqueue({ handler: 'note', args: [n], wait: true })),
  );
  assert.deepEqual(new Set(runs.map(({ status }) => status)), new Set(['succeeded']));
});

test('a full queue takes files from the priority folder only', async (t) => {
  const site = scratchSite(t);
  const { seen, handlers } = noting();
  const cron = site.start({ handlers, queue: { ...queue, sizeLimit: 1 } });
  await cron.enqueue({ id: 'later', handler: 'note', runAt: new Date(site.now + 1) });
  site.write('pickup/a.xml', documentOf('pickup'));
  site.write('priority/b.xml', documentOf('priority'));
  await cron.runDue();
  assert.deepEqual(seen, ['priority']);
  await cron.cancelTask('later');
  await cron.runDue();
  assert.deepEqual(seen, ['priority', 'pickup']);
});

test('racing crons make one task of each file', async (t) => {
  const site = scratchSite(t);
  const { seen, handlers } = noting();
  const names = Array.from({ length: 150 }, (_, n) => `file${n}`);
  for (const name of names) site.write(`pickup/${name}.xml`, documentOf(name));
  const crons = [1, 2, 3].map(() => site.start({ handlers, queue }));
  await Promise.all(crons.map((cron) => cron.runDue()));
  await crons[0].runDue();
  assert.deepEqual(seen.sort(), names.sort());
});

test('a half-uploaded file and temporary names are left alone', async (t) => {
  const site = scratchSite(t);
  const { seen, handlers } = noting();
  const cron = site.start({ handlers, queue });
  const half = site.write('pickup/a.xml', documentOf('whole').slice(0, 30));
  const temporary = ['.b.xml', 'c.xml.part', 'd.tmp', '~e.xml'];
  for (const name of temporary) site.write(`pickup/${name}`, documentOf(name));
  await cron.runDue();
  appendFileSync(half, documentOf('whole').slice(30));
  await cron.runDue();
  assert.deepEqual([seen, filesIn(site, 'pickup')], [['whole'], temporary]);
});

test('a bad file moves aside with a note of the cause, and holds up no other', async (t) => {
  const site = scratchSite(t);
  const { seen, handlers } = noting();
  site.write('pickup/a.xml', '<job>\n<script>1</script>\n<priority>soon</priority></job>');
  utimesSync(site.write('pickup/b.xml', '<job><script>'), 1, 1);
  site.write('pickup/c.xml', documentOf('good'));
  const cron = site.start({ handlers, queue });
  await cron.runDue();
  assert.deepEqual(seen, ['good']);
  assert.deepEqual(filesIn(site, 'pickup/rejected'), ['a.xml', 'a.xml.txt', 'b.xml', 'b.xml.txt']);
  assert.match(
    readFileSync(join(site.root, 'pickup/rejected/a.xml.txt'), 'utf8'),
    /a\.xml:3: .*priority/,
  );
  assert.match((await cron.health()).problems[0].message, /rejected/);
});
