import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Batcher, nextTick, portions } from '../../src/store/batcher.ts';

function doubling(size) {
  const batches = [];
  const write = async (batch) => {
    batches.push(batch);
    if (batch.includes(0)) throw new Error('zero');
    return batch.map((n) => 2 * n);
  };
  return { batches, batcher: new Batcher({ gather: nextTick, size: () => size, write }) };
}

test('overlapping calls share batches in their order, and each gets its own answer', async () => {
  const { batches, batcher } = doubling(2);
  assert.deepEqual(await Promise.all([1, 2, 3].map((n) => batcher.add(n))), [2, 4, 6]);
  assert.deepEqual(batches, [[1, 2], [3]]);
});

test('callers that one batch answered are together in the next', async () => {
  const { batches, batcher } = doubling(9);
  await Promise.all([1, 3].map(async (n) => batcher.add(await batcher.add(n))));
  assert.deepEqual(batches.map(String), ['1,3', '2,6']);
});

test('a write that fails rejects only its own batch, and an item that fits none goes alone', async () => {
  const { batcher } = doubling(0);
  const answers = Promise.all([0, 1].map((n) => batcher.add(n).catch(({ message }) => message)));
  assert.equal(batcher.isBusy, true);
  await batcher.idle();
  assert.deepEqual([batcher.isBusy, await answers], [false, ['zero', 2]]);
});

test('portions keep within both limits, apart from a single item that is too long', () => {
  const words = ['toolong', 'a', 'b', 'c', 'ddd', 'e'];
  const split = portions(words, { items: 2, characters: 3 }, (word) => word.length);
  assert.deepEqual([...split].map(String), ['toolong', 'a,b', 'c', 'ddd', 'e']);
});
