import assert from 'node:assert/strict';
import type { TaskRecord } from '../../store/contract.js';
import { ALL, becomes, end, ids, KIND, NOW, range, task } from './samples.js';
import {
  add,
  type Cases,
  cancel,
  claim,
  claimOne,
  complete,
  finish,
  repeatDuring,
} from './scene.js';

const member = (id: string, fields: Partial<TaskRecord> = {}) =>
  task(id, { group: 'g', ...fields });

export const groupCases: Cases = {
  async 'a group runs one task at a time in the order added, whatever the priorities'({ a, b }) {
    await add(a, member('g1', { priority: 1 }), member('g2', { priority: 4 }));
    await add(a, task('h1', { group: 'h' }), task('free'));
    const first = await claim(a);
    assert.deepEqual(ids(first), ['h1', 'free', 'g1']);
    await add(b, member('g3'));
    assert.deepEqual(await claim(b), []);
    await complete(a, first);
    assert.ok(((await b.poll()).nextTasks[KIND] ?? Infinity) <= NOW);
    assert.deepEqual(ids(await claim(b)), ['g2']);
  },

  async 'a group waits for its first task, be it delayed, unknown or due for a retry'({ a, b }) {
    await add(a, member('g1', { runAt: NOW + 1, kind: 'url' }), member('g2'));
    assert.deepEqual(await claim(b, 9, { now: NOW + 1 }), []);
    const first = await claimOne(b, { now: NOW + 1, kinds: ['url'] });
    await finish(b, end(first, becomes('running')));
    assert.deepEqual(await claim(a), []);
    await finish(b, end(first, becomes('waiting', NOW + 5)));
    assert.deepEqual(await claim(a), []);
    assert.equal(await cancel(a, 'g1'), 'waiting');
    assert.deepEqual(ids(await claim(a)), ['g2']);
  },

  async 'a task that overruns its last attempt stays running, and holds its group'({ a, b }) {
    await add(a, member('g1'), member('g2'), member('g3'));
    const first = await claimOne(a);
    await finish(a, end(first, { ...becomes('running'), overrun: true }));
    assert.equal((await b.tasks({ state: 'running', limit: 9 }))[0]?.overrun, true);
    assert.deepEqual(await claim(b), []);
    await finish(a, end(first, becomes('failed')));
    assert.deepEqual(ids(await claim(b)), ['g2']);
    assert.equal((await b.tasks({ state: 'failed', limit: 9 }))[0]?.overrun, undefined);
  },

  async 'an id that is added during an overrun waits for it, and then goes last'({ a, b }) {
    await add(a, task('t'));
    const first = await claimOne(a);
    await finish(a, end(first, { ...becomes('running'), overrun: true }));
    assert.equal(await b.enqueue(member('t', { body: 'new' })), 'added');
    assert.equal(await b.enqueue(member('t')), 'duplicate');
    assert.deepEqual(await claim(b), []);
    await finish(a, end(first, becomes('failed')));
    const second = await claimOne(b);
    assert.deepEqual([second.body, second.attempt], ['new', 1]);
    await finish(b, end(second, { ...becomes('waiting'), attempt: 0 }));
    assert.equal((await claimOne(b)).attempt, 1);
  },

  async 'a failed task frees its group, and rejoins it last'({ a, b }) {
    await add(a, member('g1'), member('g2'), member('g3'), member('g4'), member('g5'));
    await finish(a, end(await claimOne(a), becomes('failed')));
    await finish(a, end(await claimOne(a), becomes('failed')));
    let held = await claim(a);
    await b.steerTask('g2', { type: 'retry' });
    await b.enqueue(member('g1'));
    await cancel(b, 'g4');
    for (const id of ['g3', 'g5', 'g2', 'g1']) {
      assert.deepEqual([...ids(held), ...ids(await claim(b))], [id]);
      await complete(a, held);
      held = await claim(a);
    }
    await add(b, member('g6'));
    await finish(a, end(await claimOne(a), becomes('failed')));
    await b.steerTask('g6', { type: 'retry' });
    assert.deepEqual(ids(await claim(a)), ['g6']);
  },

  async 'a cancelled running task holds its group until it ends'({ a, b }) {
    await add(a, member('g1'), member('g2'));
    const first = await claimOne(a);
    await cancel(b, 'g1');
    assert.deepEqual(await claim(b), []);
    await finish(a, end(first, becomes('waiting')));
    assert.deepEqual(ids(await claim(b)), ['g2']);
  },

  async 'groups neither overlap nor stall as enqueues, ends and cancels race'({ a, b, connect }) {
    const running = new Set<string | null>();
    const latest = new Map<string, number>();
    const done = new Set<string>();
    const workers = [a, b, await connect('c')];
    const adders = [a, b].map(async (by, source) => {
      for (const n of range(60)) {
        const id = `${source}.${n}`;
        await by.enqueue(task(id, { group: `g${n % 2}` }));
        if (n % 5 === 0 && (await cancel(by, id)) === 'waiting') done.add(id);
      }
    });
    const work = async (by: typeof a) => {
      const claimed = await claim(by, 2);
      for (const { id, group } of claimed) {
        assert.ok(!running.has(group), `two tasks of ${group} ran at once`);
        running.add(group);
        const [source, n] = id.split('.');
        assert.ok(Number(n) > (latest.get(`${source}${group}`) ?? -1), `${id} ran out of turn`);
        latest.set(`${source}${group}`, Number(n));
        done.add(id);
      }
      await by.tasks({ limit: 1 });
      for (const { group } of claimed) running.delete(group);
      await finish(by, ...claimed.map((one) => end(one)));
      return claimed.length > 0;
    };
    await Promise.all(workers.map((by) => repeatDuring(Promise.all(adders), () => work(by))));
    assert.deepEqual(await a.tasks(ALL), []);
    assert.equal(done.size, 120);
  },
};
