import assert from 'node:assert/strict';
import { ALL, becomes, end, ids, NOW, range, task } from './samples.js';
import { add, type Cases, claim, claimOne, complete, finish } from './scene.js';

const countAdded = async (calls: Promise<string>[]) =>
  (await Promise.all(calls)).filter((answer) => answer === 'added').length;

export const enqueueCases: Cases = {
  async 'a task comes back as it was added'({ a, b }) {
    const body = '{"b": 1,  "a":[]}';
    const record = task('one', { priority: 4, group: 'g', runAt: 8.64e15, awaited: true, body });
    assert.equal(await a.enqueue(record), 'added');
    assert.deepEqual(await b.tasks(ALL), [record]);
  },

  async 'tasks whose ids are new are added like any other, with their groups'({ a, b }) {
    const tasks = range(9).map((n) => task(`t${n}`, { group: n > 6 ? 'g' : null }));
    const addNew = (some: typeof tasks) =>
      Promise.all(some.map((each) => a.enqueue(each, undefined, true)));
    assert.deepEqual(await addNew(tasks.slice(0, 3)), ['added', 'added', 'added']);
    await addNew(tasks.slice(3));
    assert.deepEqual(await b.tasks(ALL), tasks);
    assert.deepEqual(ids(await claim(b)), ids(tasks.slice(0, 8)));
  },

  async 'overlapping calls keep their order, whatever their terms'({ a, b }) {
    const tasks = range(300).map((n) =>
      task(`t${(n * 7) % 300}`, { group: n % 11 ? null : `g${n}` }),
    );
    const terms = (n: number) =>
      n % 13 === 0 ? { limit: 1000 } : n % 17 === 0 ? { receipt: `r${n}` } : undefined;
    await Promise.all(tasks.map((record, n) => a.enqueue(record, terms(n))));
    assert.deepEqual(ids(await b.tasks(ALL)), ids(tasks));
    assert.deepEqual(ids(await claim(b, 1000)), ids(tasks));
  },

  async 'an id that waits or runs is a duplicate, and one that is done is free'({ a, b }) {
    const results = await add(a, task('x'), task('one'), task('one', { body: '2' }));
    assert.deepEqual(results, ['added', 'added', 'duplicate']);
    assert.deepEqual(await b.tasks({ ...ALL, id: 'one' }), [task('one')]);
    const running = await claim(a);
    assert.equal(await b.enqueue(task('one')), 'duplicate');
    await complete(a, running);
    assert.equal(await b.enqueue(task('one')), 'added');
  },

  async 'a failed task is replaced, and goes last'({ a, b }) {
    await add(a, task('one'), task('two'));
    await finish(a, end(await claimOne(a), becomes('failed')));
    assert.equal(await b.enqueue(task('one', { body: '"new"' })), 'added');
    assert.deepEqual(await a.tasks(ALL), [task('two'), task('one', { body: '"new"' })]);
  },

  async 'of racing calls with one id or one receipt, one adds'({ a, b }) {
    const race = (call: (by: typeof a, n: number) => Promise<string>) =>
      countAdded(range(40).flatMap((n) => [call(a, n), call(b, 39 - n)]));
    const byId = await race((by, n) => by.enqueue(task(`t${n}`)));
    const byReceipt = await race((by, n) =>
      by.enqueue(task(`${by === a}${n}`), { receipt: `${n}` }),
    );
    assert.deepEqual([byId, byReceipt], [40, 40]);
    assert.equal((await a.tasks(ALL)).length, 80);
  },

  async 'the limit counts waiting and running tasks'({ a, b }) {
    await add(a, task('failed'), task('running'), task('waiting', { runAt: NOW + 1 }));
    await finish(a, end(await claimOne(a), becomes('failed')));
    await claimOne(a);
    assert.equal(await b.enqueue(task('new'), { limit: 2 }), 'full');
    assert.equal(await b.enqueue(task('failed'), { limit: 2 }), 'full');
    assert.equal(await b.enqueue(task('waiting'), { limit: 2 }), 'duplicate');
    assert.deepEqual(ids(await b.tasks(ALL)), ['failed', 'running', 'waiting']);
    assert.equal(await b.enqueue(task('new'), { limit: 3 }), 'added');
    assert.equal(await b.enqueue(task('unlimited')), 'added');
  },

  async 'racing calls never pass the limit'({ a, b }) {
    const calls = range(60).map((n) => (n % 2 ? a : b).enqueue(task(`t${n}`), { limit: 25 }));
    assert.equal(await countAdded(calls), 25);
    assert.equal((await a.tasks(ALL)).length, 25);
  },

  async 'a receipt outlives its task until it is forgotten'({ a, b }) {
    assert.equal(await a.enqueue(task('one'), { receipt: 'r' }), 'added');
    assert.equal(await a.enqueue(task('one'), { receipt: 'of a duplicate' }), 'duplicate');
    assert.equal(await a.enqueue(task('two'), { receipt: 'of a refusal', limit: 1 }), 'full');
    await finish(a, end(await claimOne(a)));
    assert.equal(await b.enqueue(task('two'), { receipt: 'r', limit: 0 }), 'duplicate');
    assert.equal(await b.enqueue(task('two'), { receipt: 'of a duplicate' }), 'duplicate');
    assert.equal(await b.enqueue(task('two'), { receipt: 'of a refusal' }), 'added');
    await a.forgetReceipts([]);
    await a.forgetReceipts(['r', 'unknown']);
    assert.equal(await b.enqueue(task('three'), { receipt: 'r' }), 'added');
    assert.equal(await b.enqueue(task('four'), { receipt: 'of a duplicate' }), 'duplicate');
  },

  async 'tasks are listed by state and by page, and counted'({ a, b }) {
    await add(a, task('failed', { kind: 'url' }), task('running', { kind: 'script' }));
    await finish(a, end(await claimOne(a, { kinds: ['url'] }), becomes('failed')));
    await claimOne(a, { kinds: ['script'] });
    await add(a, task('w1'), task('w2', { priority: 4, kind: 'module', runAt: NOW }), task('w3'));
    assert.deepEqual(ids(await b.tasks({ limit: 2, offset: 1 })), ['running', 'w1']);
    assert.deepEqual(ids(await b.tasks({ limit: 9, offset: 1, state: 'waiting' })), ['w2', 'w3']);
    assert.deepEqual(ids(await b.tasks({ limit: 9, state: 'running' })), ['running']);
    assert.deepEqual(ids(await b.tasks({ limit: 9, state: 'failed', id: 'failed' })), ['failed']);
    assert.deepEqual(await b.tasks({ limit: 9, state: 'failed', id: 'w1' }), []);
    assert.deepEqual(await b.tasks({ limit: 0 }), []);
    const { tasks, waitingKinds } = await b.inspect();
    assert.deepEqual(tasks, { waiting: 3, running: 1, failed: 1 });
    assert.deepEqual(waitingKinds.toSorted(), ['handler:work', 'module']);
  },

  async 'each kind waits since its earliest task that no group holds back'({ a, b }) {
    const since = async () => (await b.inspect(true)).waitingSince;
    assert.deepEqual(await since(), {});
    await add(a, task('failed', { kind: 'url', addedAt: 1 }));
    await finish(a, end(await claimOne(a, { kinds: ['url'] }), becomes('failed')));
    await add(
      a,
      task('head', { kind: 'script', group: 'g', addedAt: 2 }),
      task('behind', { kind: 'module', group: 'g', addedAt: 3 }),
      task('delayed', { addedAt: 4, runAt: NOW - 10 }),
      task('backdated', { addedAt: NOW - 20, runAt: 5 }),
      task('plain', { addedAt: NOW - 15 }),
      task('future', { kind: 'command', addedAt: 6, runAt: NOW + 9e9 }),
    );
    const others = { 'handler:work': NOW - 20, command: NOW + 9e9 };
    assert.deepEqual(await since(), { ...others, script: 2 });
    const head = await claimOne(a, { kinds: ['script'] });
    assert.deepEqual(await since(), others);
    await finish(a, end(head, null));
    assert.deepEqual(await since(), { ...others, module: 3 });
  },
};
