// Kills a real process before each of its writes to the disk in turn, until one gets through.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { namesIn } from '../../src/store/file/names.ts';
import { fileStore } from '../../src/tools.ts';
import { spawnSite } from '../support/child.mjs';
import { scratchSite } from '../support/site.mjs';
import { documentOf, noting } from './support.mjs';

const queue = { sizeLimit: 1, pickupDir: 'pickup', priorityDir: 'priority' };
const task = (id) => ({ id, handler: 'note', args: [id] });

const victim = async ({ start, fs, data: { queue, killAt, hasLinks, spill } }) => {
  const logger = { warn() {}, error() {} };
  const cron = start({ execute: false, queue, logger, handlers: { note() {} } });
  await cron.ready();
  if (!hasLinks) {
    fs.linkSync = () => {
      throw Object.assign(new Error('No hard links'), { code: 'EPERM' });
    };
  }
  let writes = 0;
  for (const name of ['mkdir', 'open', 'write', 'writeFile', 'link', 'rename', 'rm']) {
    const real = fs[`${name}Sync`];
    fs[`${name}Sync`] = (...args) => {
      const isWrite = name !== 'open' || args[1] === 'wx';
      if (isWrite && ++writes === killAt) process.kill(process.pid, 'SIGKILL');
      return real(...args);
    };
  }
  await (spill ? cron.enqueue(spill) : cron.runDue());
  process.exit();
};

async function atEachWrite(t, { prepare, data, finish, expected }) {
  for (let killAt = 1; ; killAt++) {
    const site = scratchSite(t);
    const producer = site.start({ execute: false, queue });
    await prepare(producer, site);
    await producer.close();
    const { signal, errors } = await spawnSite(t, site, victim, { queue, killAt, ...data }).ended;
    const { seen, handlers } = noting();
    await finish?.(site);
    const cron = site.start({ handlers, queue, concurrency: 1 });
    await cron.runDue();
    await cron.close();
    const store = await fileStore(site.stateDir).connect({ id: 'test' });
    const folders = ['pickup/.taking', 'pickup/.ids', 'priority/.taking'];
    const files = folders.flatMap((name) => namesIn(join(site.root, name)));
    const left = [...files, ...(await store.receipts())];
    await store.close();
    assert.deepEqual({ killAt, seen, left }, { killAt, seen: expected, left: [] });
    assert.equal(errors, '');
    if (signal === null) return assert.ok(killAt > 4, 'the process was killed at its writes');
  }
}

for (const hasLinks of [true, false]) {
  const where = hasLinks ? 'with hard links' : 'with no hard links';
  test(`a spill that is killed at any point and sent again runs once, ${where}`, (t) =>
    atEachWrite(t, {
      prepare: (cron) => cron.enqueue(task('first')),
      data: { hasLinks, spill: task('spilled') },
      async finish(site) {
        const cron = site.start({ execute: false, queue });
        await cron.enqueue(task('spilled'));
        await cron.close();
      },
      expected: ['first', 'spilled'],
    }));
}

test('a pickup that is killed at any point runs each task once, and leaves nothing', (t) =>
  atEachWrite(t, {
    async prepare(cron) {
      for (const id of ['first', 'a', 'b']) await cron.enqueue(task(id));
    },
    data: { hasLinks: true, queue: { ...queue, sizeLimit: 9 } },
    expected: ['first', 'a', 'b'],
  }));

test('documents, good and bad, survive a kill at any point of their pickup', (t) =>
  atEachWrite(t, {
    prepare(_, site) {
      site.write('priority/a.xml', documentOf('a'));
      site.write('priority/b.xml', '<job></job>');
      site.write('priority/c.xml', documentOf('c'));
    },
    data: { hasLinks: true },
    expected: ['a', 'c'],
  }));

test('with no hard links, a spilled id is held, can be cancelled, and is free after its run', async (t) => {
  const site = scratchSite(t);
  const { seen, handlers } = noting();
  const [a, b] = [1, 2].map(() => site.start({ execute: false, queue }));
  await Promise.all([a.enqueue(task('first')), b.ready()]);
  const link = t.mock.method(fs, 'linkSync', () => {
    throw Object.assign(new Error('No hard links'), { code: 'ENOTSUP' });
  });
  for (const id of ['kept', 'cancelled'])
    await Promise.all([a.enqueue(task(id)), b.enqueue(task(id))]);
  assert.equal((await a.status()).tasks.spilled, 2);
  assert.ok(link.mock.callCount() >= 2);
  await b.cancelTask('cancelled');
  await Promise.all([a.close(), b.close()]);
  await site.start({ handlers, queue }).runDue();
  assert.deepEqual([seen, namesIn(join(site.root, 'pickup/.ids'))], [['first', 'kept'], []]);
});

test('the draft and the mark of a spill that nobody sent again are deleted', async (t) => {
  const site = scratchSite(t);
  const cron = site.start({ execute: false, queue });
  for (const id of ['first', 'lost']) await cron.enqueue(task(id));
  await cron.close();
  const dir = join(site.root, 'pickup');
  const spill = join(dir, namesIn(dir).at(-1));
  const [, draft] = /<!-- (\S+) -->/.exec(fs.readFileSync(spill, 'utf8'));
  fs.utimesSync(spill, 1, 1);
  fs.renameSync(spill, join(dir, draft));
  await site.start({ execute: false, queue }).runDue();
  assert.deepEqual([namesIn(dir), namesIn(join(dir, '.ids'))], [['.ids'], []]);
});
