import assert from 'node:assert/strict';
import type { Connection } from '../../store/contract.js';
import { ALL, becomes, end, NOW, range, task } from './samples.js';
import { type Cases, cancel, claim, claimOne, finish } from './scene.js';

const QUIET = 1000;
const LATER = { now: NOW + 100 * QUIET };

/** The task "one" as it is enqueued at this time, with that time as its body. */
const askedAt = (time: number) =>
  task('one', { addedAt: NOW + time, runAt: NOW + time + QUIET, body: String(time) });

const ask = (by: Connection, time: number, maxWait: number | null = null) =>
  by.enqueue(askedAt(time), { debounce: { maxWait } });

export const debounceCases: Cases = {
  async 'a debounced task takes the latest body, and is put off up to its longest wait'({ a, b }) {
    assert.equal(await ask(a, 0, 2000), 'added');
    assert.equal(await ask(b, 600, 2000), 'duplicate');
    assert.deepEqual(await claim(a, 9, { now: NOW + 1599 }), []);
    assert.deepEqual(await Promise.all([ask(a, 1200, 2000), ask(a, 1800, 2000)]), [
      'duplicate',
      'duplicate',
    ]);
    assert.deepEqual(await b.tasks(ALL), [{ ...askedAt(1800), addedAt: NOW, runAt: NOW + 2000 }]);
    assert.equal((await claimOne(b, { now: NOW + 2000 })).body, '1800');
  },

  async 'a debounced task that is due stays due, and takes another kind with its body'({ a, b }) {
    await ask(a, 0);
    await a.enqueue({ ...askedAt(5000), kind: 'url' }, { debounce: { maxWait: null } });
    assert.deepEqual(await claim(b, 9, LATER), []);
    assert.equal((await claimOne(b, { now: NOW + QUIET, kinds: ['url'] })).body, '5000');
  },

  async 'enqueues during a run make one more, whether that succeeds or fails'({ a, b }) {
    await ask(a, 0);
    for (const [time, next] of [
      [2000, null],
      [6000, becomes('failed')],
    ] as const) {
      const claimed = await claimOne(a, LATER);
      assert.deepEqual([await ask(b, time), await ask(a, time + 1)], ['added', 'duplicate']);
      assert.deepEqual(await claim(b, 9, LATER), []);
      assert.deepEqual(await a.handOver([end(claimed, next)], null), {
        accepted: [true],
        claimed: [],
        hasSuccessors: true,
      });
      assert.deepEqual(await b.tasks(ALL), [{ ...askedAt(time + 1), addedAt: NOW + time }]);
    }
  },

  async 'a run that waits to go on keeps its body, and its successor follows it'({ a, b }) {
    await ask(a, 0);
    await finish(a, end(await claimOne(a, LATER), becomes('waiting')));
    assert.equal(await ask(b, 2000), 'added');
    await finish(a, end(await claimOne(a, LATER), becomes('waiting')));
    const last = await claimOne(b, LATER);
    await finish(b, end(last));
    assert.deepEqual([last.body, (await claimOne(a, LATER)).body], ['0', '2000']);
  },

  async 'a cancel takes the successor too, and a failed task is replaced'({ a, b }) {
    await ask(a, 0);
    const claimed = await claimOne(a, LATER);
    await ask(b, 2000);
    await cancel(b, 'one');
    await finish(a, end(claimed));
    assert.deepEqual(await b.tasks(ALL), []);
    await a.restore({ tasks: [task('one', { state: 'failed', attempt: 1 })] });
    assert.equal(await ask(b, 3000), 'added');
    assert.deepEqual(await a.tasks(ALL), [askedAt(3000)]);
  },

  async 'an enqueue that races with the end of the run is never lost'({ a, b }) {
    await ask(a, 0);
    for (const time of range(30)) {
      const claimed = await claimOne(a, LATER);
      assert.equal(claimed.body, String(time));
      await Promise.all([finish(a, end(claimed)), ask(b, time + 1)]);
    }
  },
};
