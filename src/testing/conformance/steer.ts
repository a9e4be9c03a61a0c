import assert from 'node:assert/strict';
import { ALL, becomes, end, ids, KIND, NOW, range, run, task } from './samples.js';
import { add, type Cases, cancel, claim, claimOne, finish } from './scene.js';

const RETRY = { type: 'retry' } as const;

export const steerCases: Cases = {
  async 'steering a task that does not exist does nothing'({ a }) {
    assert.equal(await a.steerTask('none', RETRY), null);
    assert.equal(await cancel(a, 'none'), null);
    assert.deepEqual(await a.runs(ALL), []);
  },

  async 'retry puts a failed task last, with its counts cleared'({ a, b }) {
    await add(a, task('one'), task('two'));
    await finish(a, end(await claimOne(a), becomes('failed', NOW + 9)));
    assert.equal(await b.steerTask('one', RETRY), 'failed');
    assert.deepEqual(await a.tasks({ ...ALL, id: 'one' }), [task('one', { attempt: 1 })]);
    assert.deepEqual(ids(await claim(a)), ['two', 'one']);
  },

  async 'retry only hastens a waiting task, and leaves a running one alone'({ a, b }) {
    await add(a, task('one'), task('two'));
    await finish(a, end(await claimOne(a), becomes('waiting', NOW + 9)));
    assert.equal(await b.steerTask('one', RETRY), 'waiting');
    const hastened = task('one', { ...becomes('waiting'), attempt: 1 });
    assert.deepEqual(await a.tasks({ limit: 1 }), [hastened]);
    const claimed = await claimOne(a);
    assert.equal(await b.steerTask('one', RETRY), 'running');
    assert.deepEqual(await a.tasks({ limit: 1 }), [claimed]);
  },

  async 'cancel removes a waiting or failed task, and records its run'({ a, b }) {
    await add(a, task('failed'), task('waiting'));
    await finish(a, end(await claimOne(a), becomes('failed')));
    assert.equal(await cancel(b, 'failed'), 'failed');
    assert.equal(await cancel(b, 'waiting'), 'waiting');
    assert.deepEqual(await a.tasks(ALL), []);
    const cancelled = ['waiting', 'failed'].map((id) => run(id, null, { status: 'cancelled' }));
    assert.deepEqual(await a.runs(ALL), cancelled);
  },

  async 'cancel only marks a running task, which goes when it would wait or fail'({ a, b }) {
    for (const state of ['waiting', 'failed'] as const) {
      await add(a, task('one'));
      const claimed = await claimOne(a);
      assert.equal(await cancel(b, 'one'), 'running');
      assert.deepEqual((await a.poll()).claims, [
        { id: 'one', kind: KIND, attempt: 1, cancelling: true, owner: 'a' },
      ]);
      await finish(a, end(claimed, becomes('running')));
      assert.equal((await b.tasks(ALL))[0]?.cancelling, true);
      assert.deepEqual(await finish(a, end(claimed, becomes(state), run(state, null))), [true]);
      assert.deepEqual(await b.tasks(ALL), []);
    }
    assert.deepEqual(ids(await b.runs(ALL)), ['failed', 'waiting']);
  },

  async 'a cancel that races a claim or an end is never lost'({ a, b }) {
    for (const n of range(25)) {
      await add(a, task('one'));
      const work = async () => {
        const claimed = await claim(a);
        await finish(a, ...claimed.map((one) => end(one, becomes('waiting'))));
      };
      const cancelLater = async () => {
        for (const _ of range(n % 4)) await b.tasks({ limit: 1 });
        assert.notEqual(await cancel(b, 'one'), null);
      };
      await Promise.all([work(), cancelLater()]);
      assert.deepEqual(await a.tasks(ALL), []);
    }
  },
};
