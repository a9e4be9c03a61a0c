import assert from 'node:assert/strict';
import type { TaskRecord } from '../../store/contract.js';
import { ALL, becomes, end, ids, KIND, NOW, range, run, task, want } from './samples.js';
import { add, type Cases, claim, claimOne, finish } from './scene.js';

export const handOverCases: Cases = {
  async 'a claim marks the task, and every poll lists it'({ a, b }) {
    await add(a, task('one'));
    assert.deepEqual(await claim(a, 0), []);
    const expected = task('one', { state: 'running', owner: 'b', startedAt: NOW, attempt: 1 });
    assert.deepEqual(await claim(b), [expected]);
    assert.deepEqual(await a.tasks(ALL), [expected]);
    assert.deepEqual(await claim(a), []);
    const claims = [{ id: 'one', kind: KIND, attempt: 1, cancelling: false, owner: 'b' }];
    for (const by of [a, a, b]) assert.deepEqual((await by.poll()).claims, claims);
    await finish(b, end(expected));
    assert.deepEqual((await a.poll()).claims, []);
  },

  async 'claims go by priority, then in the order added, across kinds and delays'({ a, b }) {
    await add(
      a,
      task('low', { priority: 1 }),
      task('m1', { runAt: NOW }),
      task('m2', { kind: 'url' }),
      task('urgent', { priority: 4, kind: 'url' }),
      task('m3', { runAt: NOW - 5 }),
      task('high', { priority: 3 }),
      task('m4'),
    );
    const kinds = [KIND, 'url'];
    assert.deepEqual(ids(await claim(b, 3, { kinds })), ['urgent', 'high', 'm1']);
    assert.deepEqual(ids(await claim(b, 9, { kinds })), ['m2', 'm3', 'm4', 'low']);
  },

  async 'a task is left alone until its time, and by members that do not know its kind'({ a, b }) {
    await add(a, task('later', { runAt: NOW + 1 }), task('other', { kind: 'url' }), task('now'));
    assert.deepEqual(await claim(a, 9, { kinds: [] }), []);
    assert.deepEqual(await claim(b, 9, { kinds: ['script'], now: NOW + 1 }), []);
    assert.deepEqual(ids(await claim(a)), ['now']);
    assert.deepEqual(ids(await claim(a, 9, { now: NOW + 1 })), ['later']);
  },

  async "a kind's next time is never late, and is in the future when every task is"({ a, b }) {
    const future = Date.now() + 1e12;
    const next = async () => (await b.poll()).nextTasks[KIND] ?? Infinity;
    await add(a, task('far', { runAt: future + 5 }), task('near', { runAt: future }));
    assert.ok((await next()) > Date.now() && (await next()) <= future);
    await add(a, task('now'));
    assert.ok((await next()) <= 0);
    await finish(a, end(await claimOne(a), becomes('waiting', future - 5)));
    assert.ok((await next()) > Date.now() && (await next()) <= future - 5);
    const [failing] = await claim(a, 9, { now: future + 5 });
    assert.ok(failing);
    await finish(a, end(failing, becomes('failed')));
    assert.equal(await next(), Infinity);
  },

  async 'an end counts once, from any member, and only with the right owner and attempt'({ a, b }) {
    await add(a, task('one'), task('waiting'));
    const right = end(await claimOne(a), null, run('one', null));
    const mistakes = [{ owner: 'b' }, { attempt: 2 }, { id: 'waiting' }, { id: 'none' }];
    const wrong = mistakes.map((mistake) => ({ ...right, ...mistake }));
    assert.deepEqual(await finish(b, ...wrong), [false, false, false, false]);
    assert.deepEqual(await b.runs(ALL), []);
    assert.deepEqual(await finish(b, { ...right, attempt: 0 }, right, right), [false, true, false]);
    assert.deepEqual(await finish(a, right), [false]);
    assert.deepEqual(await a.runs(ALL), [right.run]);
    assert.deepEqual(ids(await a.tasks(ALL)), ['waiting']);
  },

  async 'a task that waits again keeps its place'({ a, b }) {
    await add(a, task('one'), task('two'));
    const first = await claimOne(a);
    await finish(a, end(first, becomes('waiting', NOW)));
    const waiting = task('one', { ...becomes('waiting', NOW), attempt: 1 });
    assert.deepEqual(await b.tasks(ALL), [waiting, task('two')]);
    const second = await claimOne(a);
    assert.deepEqual(await finish(b, end(first), end(second, becomes('waiting'))), [false, true]);
    assert.deepEqual(await b.handOver([], want(1)), {
      accepted: [],
      claimed: [{ ...waiting, runAt: 0, state: 'running', owner: 'b', startedAt: NOW, attempt: 3 }],
    });
  },

  async 'a task that stays running keeps its owner, and one that fails is not claimed'({ a, b }) {
    await add(a, task('one'));
    const claimed = await claimOne(a);
    await finish(a, end(claimed, becomes('running')));
    assert.deepEqual(await b.tasks(ALL), [{ ...claimed, ...becomes('running'), startedAt: 0 }]);
    assert.deepEqual(await claim(b), []);
    assert.deepEqual(await finish(a, end(claimed, becomes('failed'))), [true]);
    assert.deepEqual(await b.tasks(ALL), [task('one', { ...becomes('failed'), attempt: 1 })]);
    assert.deepEqual(await claim(b), []);
  },

  async 'of racing ends one is accepted'({ a, b }) {
    await add(a, ...range(30).map((n) => task(`t${n}`)));
    const ends = (await claim(a)).map((claimed, n) =>
      end(claimed, n % 2 ? null : becomes('failed'), run(claimed.id, null)),
    );
    const results = await Promise.all([finish(a, ...ends), finish(b, ...ends.toReversed())]);
    assert.equal(results.flat().filter(Boolean).length, 30);
    assert.equal((await a.runs(ALL)).length, 30);
  },

  async 'members that drain at once claim each task once'({ a, b, connect }) {
    const tasks = range(400).map((n) => task(`t${n}`));
    await add(a, ...tasks);
    const seen: string[] = [];
    const drain = async (by: typeof a, held: TaskRecord[] = []): Promise<void> => {
      const ends = held.map((one) => end(one));
      const { accepted, claimed } = await by.handOver(ends, want(7));
      assert.ok(accepted.every(Boolean) && claimed.length <= 7);
      seen.push(...ids(claimed));
      if (claimed.length > 0) await drain(by, claimed);
    };
    await Promise.all([a, b, await connect('c'), a].map((by) => drain(by)));
    assert.deepEqual(seen.sort(), ids(tasks).sort());
    assert.deepEqual(await a.tasks(ALL), []);
  },
};
