import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { fileStore } from '../../src/store/file/store.ts';
import { memoryStore } from '../../src/store/memory.ts';
import { migrate } from '../../src/store/migrate.ts';
import {
  end,
  ids,
  newJob,
  range,
  run,
  setup,
  task,
} from '../../src/testing/conformance/samples.ts';
import { add, cancel, claim, finish, follow, write } from '../../src/testing/conformance/scene.ts';
import { dump, fill, using } from './support/filled-store.mjs';

const scratch = mkdtempSync(join(tmpdir(), 'visitcron-migrate-'));
after(() => rmSync(scratch, { recursive: true, force: true }));
const newFileStore = () => fileStore(mkdtempSync(join(scratch, 'store-')));

/** The store, with `restore` passed through `wrap`. */
const tampered = (store, wrap) => ({
  async connect(member) {
    const connection = await store.connect(member);
    connection.restore = wrap(connection.restore.bind(connection));
    return connection;
  },
});

test('everything arrives, the source stays as it was, and the queue carries on', async () => {
  const [source, middle, target] = [await fill(newFileStore()), memoryStore(), newFileStore()];
  const before = await dump(source);
  await migrate(source, middle);
  const { to, ...report } = await migrate(middle, target);
  assert.ok(to.startsWith(scratch));
  assert.deepEqual(report, {
    from: 'memory',
    jobs: 3,
    tasks: 453,
    receipts: 1,
    runs: 302,
    sourceMembers: 0,
  });
  assert.deepEqual(await dump(target), before);
  assert.deepEqual(await dump(source), before);
  assert.deepEqual(ids(await using(target, (site) => claim(site, 2))), ['t0', 't1']);
});

test('it can be repeated after an interruption at any write, and after success', async () => {
  const source = await fill(memoryStore());
  for (const failing of range(7)) {
    const target = newFileStore();
    let writes = 0;
    const dying = tampered(target, (restore) => async (records) => {
      await restore(records);
      if (writes++ === failing) throw new Error('cut off');
    });
    await assert.rejects(migrate(source, dying), /cut off/);
    assert.deepEqual(await migrate(source, target), await migrate(source, target));
    assert.deepEqual(await dump(target), await dump(source));
  }
});

test('jobs that the site has only registered in the target are overwritten', async () => {
  const [source, target] = [await fill(memoryStore()), memoryStore()];
  await using(target, async (site) => {
    await write(site, newJob('hourly', { progress: { cursor: 9e12 } }));
    await site.configure({ seed: 'another' }, true);
  });
  await migrate(source, target);
  assert.deepEqual(await dump(target), await dump(source));
});

const change = (id, update) => async (site) =>
  write(site, { id, version: (await follow(site)).get(id).version, ...update });

for (const [what, live] of Object.entries({
  'ran a job': change('hourly', { progress: { cursor: 9 }, runs: [run('new', 'hourly')] }),
  'ran a task': async (site) => finish(site, end((await claim(site, 1))[0])),
  'took a task': (site) => add(site, task('new')),
  'cancelled a task': (site) => cancel(site, 't449'),
  'reset a job': change('edited', { setup: setup() }),
  'removed a job': change('made', { remove: true }),
  'was resumed': (site) => site.configure({ paused: false }, true),
})) {
  test(`a copy that since ${what} is not overwritten`, async () => {
    const [source, target] = [await fill(memoryStore()), memoryStore()];
    await migrate(source, target);
    await using(target, live);
    const before = await dump(target);
    await assert.rejects(migrate(source, target), /has state of its own.*Nothing was changed/);
    assert.deepEqual(await dump(target), before);
  });
}

test("another site's store is not overwritten", async () => {
  const source = await fill(memoryStore());
  for (const [live, named] of [
    [(site) => write(site, newJob('hourly', { runs: [run('theirs', 'hourly')] })), /run "theirs"/],
    [
      (site) => write(site, newJob('hourly', { setup: { ...setup(), toggle: false } })),
      /job "hourly"/,
    ],
    [(site) => add(site, task('theirs')), /task "theirs"/],
  ]) {
    const target = memoryStore();
    await using(target, live);
    await assert.rejects(migrate(source, target), named);
  }
});

test('it refuses while a living member runs something, or uses the target', async () => {
  const [source, target] = [await fill(memoryStore()), memoryStore()];
  await using(source, async (site) => {
    const [claimed] = await claim(site, 1);
    await assert.rejects(migrate(source, target), /running task "t0".*Stop the site/);
    await finish(site, end(claimed));
    await change('hourly', { progress: { cursor: 1, owner: 'site' } })(site);
    await assert.rejects(migrate(source, target), /running job "hourly"/);
    await change('hourly', { progress: { cursor: 1 } })(site);
    await using(target, () => assert.rejects(migrate(source, target), /is using memory/));
    assert.equal((await migrate(source, target)).sourceMembers, 1);
  });
});

test('a store is not copied onto itself', async () => {
  const dir = mkdtempSync(join(scratch, 'store-'));
  await assert.rejects(migrate(fileStore(dir), fileStore(dir)), /the same store/);
});

test('the check finds what the target lost, and what the source gained meanwhile', async () => {
  for (const kind of ['jobs', 'tasks', 'receipts', 'runs']) {
    const lossy = tampered(
      memoryStore(),
      (restore) => (records) => restore({ ...records, [kind]: records[kind]?.slice(0, -1) }),
    );
    await assert.rejects(
      migrate(await fill(memoryStore()), lossy),
      new RegExp(`differs from memory in ${kind.slice(0, -1)} "`),
    );
  }
  const [source, target] = [await fill(memoryStore()), memoryStore()];
  const overtaken = tampered(target, (restore) => async (records) => {
    await restore(records);
    if (records.jobs) await using(source, change('hourly', { progress: { cursor: 99 } }));
  });
  await assert.rejects(migrate(source, overtaken), /differs from memory in job "hourly"/);
  await migrate(source, target);
  assert.deepEqual(await dump(target), await dump(source));
});
