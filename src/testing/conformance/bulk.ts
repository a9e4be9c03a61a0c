import assert from 'node:assert/strict';
import { ALL, becomes, end, ids, NOW, range, task } from './samples.js';
import { add, type Cases, cancel, claimOne, finish } from './scene.js';

export const bulkCases: Cases = {
  async 'tasks that are added together keep their order, and each gets its own answer'({ a, b }) {
    await add(a, task('there'));
    const many = range(1200).map((n) => ({ task: task(`t${n}`, { group: n % 2 ? 'g' : null }) }));
    const debounce = { maxWait: null };
    const [, answers] = await Promise.all([
      add(a, task('before')),
      a.enqueueAll([
        ...['there', 'twice', 'twice'].map((id) => ({ task: task(id) })),
        ...['0', '1'].map((body) => ({
          task: task('one', { body, runAt: NOW + 1 }),
          terms: { debounce },
        })),
        ...many,
      ]),
      add(a, task('after')),
    ]);
    const first = ['duplicate', 'added', 'duplicate', 'added', 'duplicate'];
    assert.deepEqual(answers, [...first, ...many.map(() => 'added')]);
    const all = await b.tasks(ALL);
    assert.deepEqual(ids(all), [
      'there',
      'before',
      'twice',
      'one',
      ...many.map((m) => m.task.id),
      'after',
    ]);
    assert.equal(all[3]?.body, '1');
  },

  async 'tasks are found by kind and group, in pages of bounded size'({ a, b }) {
    const body = 'x'.repeat(100);
    await add(
      a,
      ...range(9).map((n) => task(`t${n}`, { body, kind: `k${n % 2}`, group: `g${n % 3}` })),
    );
    const found = async (query: object) => ids(await b.tasks({ ...ALL, ...query }));
    assert.deepEqual(await found({ kind: 'k1' }), ['t1', 't3', 't5', 't7']);
    assert.deepEqual(await found({ kind: 'k0', group: 'g0', state: 'waiting' }), ['t0', 't6']);
    assert.deepEqual(await found({ group: 'g1', after: 't1', offset: 1 }), ['t7']);
    assert.deepEqual(await found({ maxBodies: 1 }), ['t0']);
    assert.deepEqual(await found({ maxBodies: 250, kind: 'k0' }), ['t0', 't2', 't4']);
  },

  async 'a cursor keeps its position when the tasks around it are removed or put last'({ a, b }) {
    await add(a, ...range(8).map((n) => task(`t${n}`)));
    const first = await b.taskPage({ limit: 2 });
    for (const id of ['t1', 't2', 't3']) await cancel(a, id);
    await add(a, task('t2'), task('t1'));
    const second = await b.taskPage({ limit: 9, maxBodies: 4 }, first.cursor);
    const last = await b.taskPage({ limit: 9, state: 'waiting' }, second.cursor);
    assert.deepEqual(
      [first, second, last].map(({ tasks }) => ids(tasks).join(' ')),
      ['t0 t1', 't4 t5', 't6 t7 t2 t1'],
    );
    assert.equal(last.cursor, undefined);
  },

  async 'orders that overlap each get their answer, and spare a task in another state'({ a, b }) {
    await add(a, ...range(300).map((n) => task(`t${n}`, { group: 'g' })));
    await finish(a, end(await claimOne(a), becomes('failed')));
    assert.equal(await a.steerTask('t0', { type: 'retry', only: 'waiting' }), 'failed');
    const found = await Promise.all(
      [1, 2, 1, ...range(300).slice(4)].map((n) => cancel(b, `t${n}`)),
    );
    assert.deepEqual(found.slice(0, 4), ['waiting', 'waiting', null, 'waiting']);
    assert.deepEqual(
      (await a.tasks(ALL)).map(({ state }) => state),
      ['failed', 'waiting'],
    );
    assert.equal((await claimOne(a)).id, 't3');
  },
};
