import assert from 'node:assert/strict';
import type { Connection, Limit } from '../../store/contract.js';
import { becomes, end, ids, KIND, NOW, range, task, want } from './samples.js';
import { add, type Cases, claim, complete, finish } from './scene.js';

const OTHER = 'handler:other';
const HOUR = 3600_000;

const under = (limit: Limit, now = NOW) => ({
  now,
  kinds: [KIND, OTHER],
  limits: { [KIND]: limit },
});
const perHour = (count: number) => ({ rate: { count, window: HOUR } });
const fill = (by: Connection, count: number) => add(by, ...range(count).map((n) => task(`t${n}`)));

export const limitCases: Cases = {
  async 'a limit on concurrency counts the tasks of all members, and holds up no other kind'({
    a,
    b,
  }) {
    await fill(a, 6);
    await add(a, task('other', { kind: OTHER, priority: 1 }));
    const two = under({ concurrency: 2 });
    const first = await claim(a, 1, two);
    assert.deepEqual(ids(await claim(b, 9, two)), ['t1', 'other']);
    assert.deepEqual(await claim(a, 9, two), []);
    const { claimed } = await a.handOver(
      first.map((one) => end(one)),
      want(9, two),
    );
    assert.deepEqual(ids([...claimed, ...(await claim(a, 9, two))]), ['t2']);
  },

  async 'a rate allows its count in any window, however long nothing was claimed'({ a, b }) {
    await fill(a, 12);
    const counts: number[] = [];
    for (const [by, limit, at] of [
      [a, 2, 0],
      [b, 9, HOUR / 2],
      [a, 9, HOUR - 1],
      [b, 9, HOUR],
      [a, 9, 1.5 * HOUR - 1],
      [a, 9, 100 * HOUR],
    ] as const) {
      const claimed = await claim(by, limit, under(perHour(3), NOW + at));
      await complete(by, claimed);
      counts.push(claimed.length);
    }
    assert.deepEqual(counts, [2, 1, 0, 2, 0, 3]);
  },

  async 'a rate that is used up says until when, and counts a retry'({ a, b }) {
    await fill(a, 2);
    const first = await a.handOver([], want(1, under(perHour(2))));
    assert.equal(first.heldUntil?.[KIND], undefined);
    await finish(a, ...first.claimed.map((one) => end(one, becomes('waiting'))));
    for (const [by, count] of [
      [a, 1],
      [b, 0],
    ] as const) {
      const { claimed, heldUntil } = await by.handOver(
        [],
        want(9, under(perHour(2), NOW + HOUR / 2)),
      );
      assert.deepEqual([claimed.length, heldUntil], [count, { [KIND]: NOW + HOUR }]);
    }
  },

  async 'members that race stay within both limits'({ a, b, connect }) {
    await fill(a, 60);
    const members = [a, b, await connect('c'), await connect('d')];
    const limits = under({ concurrency: 5, ...perHour(23) });
    const rounds: number[] = [];
    while (rounds.at(-1) !== 0) {
      const claimed = (await Promise.all(members.map((by) => claim(by, 3, limits)))).flat();
      rounds.push(claimed.length);
      await complete(a, claimed);
    }
    assert.ok(Math.max(...rounds) <= 5);
    assert.equal(
      rounds.reduce((sum, count) => sum + count),
      23,
    );
  },

  async 'the log of starts stays short, is restored, and ignores a clock that was far ahead'({
    a,
    b,
  }) {
    await fill(a, 301);
    for (const n of range(300)) await claim(a, 1, under(perHour(1000), NOW + n * 20_000));
    const log = (await b.inspect(true)).starts?.[KIND] ?? [];
    assert.ok(log.length <= 102);
    assert.ok(log.reduce((sum, [, count]) => sum + count, 0) >= 180);
    await b.restore({ starts: { [KIND]: [[NOW, 1]] } });
    assert.deepEqual((await a.inspect(true)).starts, { [KIND]: [[NOW, 1]] });
    assert.deepEqual(await claim(a, 9, under(perHour(1))), []);
    assert.equal((await claim(a, 9, under(perHour(1), NOW - 25 * HOUR))).length, 1);
  },

  async 'each kind has its own next time'({ a, b }) {
    const future = Date.now() + 1e12;
    await add(a, task('now', { kind: OTHER }), task('later', { runAt: future }));
    const { nextTasks } = await b.poll();
    assert.ok((nextTasks[OTHER] ?? Infinity) <= 0);
    assert.ok((nextTasks[KIND] ?? 0) > Date.now() && (nextTasks[KIND] ?? Infinity) <= future);
  },
};
