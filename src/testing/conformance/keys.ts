import assert from 'node:assert/strict';
import { ids, NOW, range } from './samples.js';
import type { Cases } from './scene.js';

const key = (id: string, at = NOW, until = at + 1000) => ({ id, at, until });

export const keyCases: Cases = {
  async 'one of the members that race for a key gets it, new or expired'({ a, b }) {
    for (const at of [NOW, NOW + 1000]) {
      const answers = await Promise.all(
        range(8).map((n) => (n % 2 ? a : b).claimKey(key('k', at))),
      );
      assert.equal(answers.filter(Boolean).length, 1);
    }
    assert.equal(await b.claimKey(key('K')), true);
  },

  async 'a key is taken until it expires or is released, and a refusal does not extend it'({
    a,
    b,
  }) {
    assert.equal(await a.claimKey(key('k')), true);
    assert.equal(await b.claimKey(key('k', NOW + 999)), false);
    assert.deepEqual(await b.keys(), [key('k')]);
    assert.equal(await b.claimKey(key('k', NOW + 1000)), true);
    await a.releaseKey('k');
    await a.releaseKey('unknown');
    assert.equal(await b.claimKey(key('k', NOW + 1001)), true);
    assert.equal(await a.claimKey(key('later', NOW + 5000)), true);
    assert.deepEqual(ids(await b.keys()), ['later']);
  },

  async 'a key that has not expired stays taken, however many follow it'({ a, b }) {
    const lasting = key('lasting', NOW, NOW + 1e9);
    await a.claimKey(lasting);
    await a.restore({ keys: range(20_000).map((n) => key(`k${n}`, NOW + 1, NOW + 1e9)) });
    assert.equal(await b.claimKey(key('new', NOW + 2)), true);
    assert.equal(await b.claimKey(key('lasting', NOW + 3)), false);
    assert.equal(await b.claimKey(key('k0', NOW + 3)), false);
  },

  async 'a key has one holder at a time as claims, releases and expiries race'({ a, b }) {
    const held = new Set<string>();
    const takeTurns = async (by: typeof a, racer: number) => {
      for (const n of range(25)) {
        const id = `turn${n % 2}`;
        await by.claimKey(key(`brief${racer}.${n}`, NOW + n, NOW + n + 1));
        if (!(await by.claimKey(key(id, NOW + n, NOW + 1e9)))) continue;
        assert.ok(!held.has(id), `${id} had two holders`);
        held.add(id);
        await by.keys();
        held.delete(id);
        await by.releaseKey(id);
      }
    };
    await Promise.all([a, b, a, b, a, b].map(takeTurns));
  },

  async 'expired keys go, also from behind one that lasts'({ a, b }) {
    await a.claimKey(key('lasting', NOW, NOW + 1e9));
    for (const n of range(5)) await a.claimKey(key(`brief${n}`, NOW + n * 1000));
    assert.deepEqual(ids(await b.keys()).sort(), ['brief4', 'lasting']);
    assert.equal(await a.releaseKey('lasting'), undefined);
  },
};
