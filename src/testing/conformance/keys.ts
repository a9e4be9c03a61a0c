import assert from 'node:assert/strict';
import { RETENTION } from '../../store/retention.js';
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

  async 'keys are restored, and past their bound the first claimed go'({ a, b }) {
    const keys = range(RETENTION.keys).map((n) => key(`k${n}`, NOW + n, NOW + 1e9));
    await a.restore({ keys });
    assert.equal(await b.claimKey(key('k0', NOW + 1e6)), false);
    const brief = key('brief', NOW + 1e6);
    assert.equal(await b.claimKey(brief), true);
    assert.deepEqual(await a.keys(), [...keys.slice(1), brief]);
  },
};
