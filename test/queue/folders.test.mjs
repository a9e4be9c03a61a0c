import assert from 'node:assert/strict';
import {
  appendFileSync,
  readdirSync,
  readFileSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { fileStore, memoryStore, migrate } from '../../src/tools.ts';
import { latch, scratchSite } from '../support/site.mjs';
import { documentOf, noting } from './support.mjs';

const queue = { pickupDir: 'pickup', priorityDir: 'priority' };
const filesIn = (site, dir) =>
  readdirSync(join(site.root, dir)).filter((name) => name !== '.taking');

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
  const { ok, problems } = await cron.health();
  assert.equal(ok, false);
  assert.match(problems[0].message, /rejected/);
});

test('a task that waits for another is not held up by a full queue', async (t) => {
  const site = scratchSite(t);
  const { seen, handlers } = noting();
  const start = latch();
  handlers.outer = async () => {
    await start;
    await cron.enqueue({ handler: 'note', args: ['new'], wait: true });
    await cron.enqueue({ id: 'b', handler: 'note', wait: true });
  };
  const cron = site.start({ handlers, concurrency: 1, queue: { sizeLimit: 1 } });
  const outer = cron.enqueue({ handler: 'outer', timeout: '10s', wait: true });
  for (const id of ['a', 'b']) await cron.enqueue({ id, handler: 'note', args: [id] });
  const visitors = cron.enqueue({ handler: 'note', args: ['last'], wait: true });
  start.resolve();
  assert.equal((await outer).status, 'succeeded');
  await visitors;
  assert.deepEqual(seen, ['new', 'b', 'a', 'last']);
});

test('documents over a limit are rejected at once, but never a task that was spilled', async (t) => {
  const site = scratchSite(t);
  const { seen, handlers } = noting();
  const long = 'x'.repeat(200);
  const producer = site.start({ execute: false, queue: { ...queue, sizeLimit: 1 } });
  for (const value of ['first', long]) await producer.enqueue({ handler: 'note', args: [value] });
  await producer.close();
  site.write('pickup/args.xml', documentOf(long));
  truncateSync(site.write('pickup/huge.xml', '<job>'), 11 * 1024 * 1024);
  await site.start({ handlers, queue: { ...queue, maxTaskBytes: 100 } }).runDue();
  assert.deepEqual(seen, ['first', long]);
  const note = (name) => readFileSync(join(site.root, `pickup/rejected/${name}.txt`), 'utf8');
  assert.match(note('args.xml'), /limit of 100 bytes/);
  assert.match(note('huge.xml'), /limit of 10 MB/);
});

test('a file is taken whatever the length and encoding of its name', async (t) => {
  const site = scratchSite(t);
  const { seen, handlers } = noting();
  site.write(`pickup/${'請'.repeat(83)}.xml`, documentOf('long'));
  site.write(`pickup/${'😀'.repeat(62)}a.xml`, '<job></job>');
  const expected = ['long'];
  // Other systems refuse a name that is not Unicode.
  if (process.platform === 'linux') {
    const parts = [Buffer.from(`${site.root}/pickup/`), Buffer.from('Grüße.xml', 'latin1')];
    writeFileSync(Buffer.concat(parts), documentOf('old'));
    expected.push('old');
  }
  await site.start({ handlers, queue }).runDue();
  assert.deepEqual([seen.sort(), filesIn(site, 'pickup')], [expected, ['rejected']]);
});

test('a migration takes spilled tasks along, in order and once', async (t) => {
  const site = scratchSite(t);
  const { seen, handlers } = noting();
  const values = Array.from({ length: 70 }, (_, n) => n);
  const producer = site.start({ execute: false, queue: { sizeLimit: 2 } });
  await Promise.all(values.map((n) => producer.enqueue({ handler: 'note', args: [n] })));
  await producer.close();
  const store = memoryStore();
  const first = await migrate(fileStore(site.stateDir), store);
  const again = await migrate(fileStore(site.stateDir), store);
  assert.deepEqual([first.tasks, first.spilled, again.tasks, again.spilled], [70, 68, 70, 0]);
  // It keeps its stateDir, so files that were left there would run a second time.
  await site.start({ store, handlers, concurrency: 1, queue: { sizeLimit: 2 } }).runDue();
  assert.deepEqual(seen, values);
});

test('spilled tasks come back after the site has named a pickup folder', async (t) => {
  const site = scratchSite(t);
  const { seen, handlers } = noting();
  const producer = site.start({ execute: false, queue: { sizeLimit: 1 } });
  for (const n of [1, 2, 3]) await producer.enqueue({ handler: 'note', args: [n] });
  await producer.close();
  await site.start({ handlers, concurrency: 1, queue: { ...queue, sizeLimit: 1 } }).runDue();
  assert.deepEqual(seen, [1, 2, 3]);
});

test('a document does not repeat a spilled id, and retryTask brings that task in', async (t) => {
  const site = scratchSite(t);
  const { seen, handlers } = noting();
  const cron = site.start({ handlers, queue: { ...queue, sizeLimit: 1 } });
  await cron.enqueue({ handler: 'note', runAt: new Date(site.now + 1) });
  await cron.enqueue({ id: 'x', handler: 'note', args: ['spilled'] });
  site.write('priority/x.xml', documentOf('again').replace('<job>', '<job><id>x</id>'));
  await cron.runDue();
  assert.deepEqual([seen, filesIn(site, 'priority')], [[], []]);
  await cron.retryTask('x');
  await cron.runDue();
  assert.deepEqual(seen, ['spilled']);
});

test('JSON that would fill the heap is refused unparsed, even when it comes in parts', async (t) => {
  const site = scratchSite(t);
  const { seen, handlers } = noting();
  const part = (json) => `<argument><value format="json">${json}</value></argument>`;
  const job = (parts) => `<job><handler>note</handler>${parts}</job>`;
  site.write('pickup/a.xml', job(part(`[${'{},'.repeat(200_000)}1]`).repeat(15)));
  site.write('pickup/b.xml', job(part(`${' '.repeat(2e6)}"\\"[,"`)));
  await site.start({ handlers, queue }).runDue();
  assert.deepEqual(seen, ['"[,']);
  assert.match(
    readFileSync(join(site.root, 'pickup/rejected/a.xml.txt'), 'utf8'),
    /<value> is over the limit of 1048576 bytes/,
  );
});

test('a spilled task that is cancelled does not run, though a worker is looking for work', async (t) => {
  const site = scratchSite(t);
  const ran = [];
  const options = { handlers: { mail: ({ id }) => void ran.push(id) }, queue: { sizeLimit: 1 } };
  const [worker, owner] = [site.start(options), site.start({ ...options, execute: false })];
  await owner.enqueue({ handler: 'mail', runAt: new Date('2100-01-01') });
  let isWorking = true;
  const working = (async () => {
    while (isWorking) await worker.runDue().then(() => new Promise(setImmediate));
  })();
  try {
    for (const cancel of [
      () => owner.cancelTask('a'),
      () => owner.cancelTasks({ state: 'spilled' }),
    ]) {
      await owner.enqueue({ id: 'a', handler: 'mail' });
      assert.equal((await owner.task('a')).state, 'spilled');
      await cancel();
    }
  } finally {
    isWorking = false;
    await working;
  }
  assert.deepEqual(ran, []);
  const runs = (await owner.runs()).map(({ status, scheduledAt }) => [status, +scheduledAt]);
  assert.deepEqual(runs, Array(2).fill(['cancelled', site.now]));
});
