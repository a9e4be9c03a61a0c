import assert from 'node:assert/strict';
import { test } from 'node:test';
import { crc32 } from 'node:zlib';
import fc from 'fast-check';
import { crc32ByTable } from '../../src/model/crc32.ts';

test('the checksum for a Node that has none is zlib’s, so that all can share a store', () => {
  assert.equal(crc32ByTable('123456789'), 0xcbf43926);
  const data = fc.oneof(fc.uint8Array(), fc.string({ unit: 'binary' }), fc.constant('\ud800'));
  fc.assert(
    fc.property(data, fc.nat(2 ** 32 - 1), (value, previous) => {
      assert.equal(crc32ByTable(value, previous), crc32(value, previous));
    }),
    { seed: 1 },
  );
});
