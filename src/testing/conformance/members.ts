import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Connection, LEASE_MS } from '../../store/contract.js';
import { ALL, KIND, newJob, range, task } from './samples.js';
import { add, type Cases, claim, follow, write } from './scene.js';

async function members(connection: Connection) {
  return (await connection.members())
    .map(({ id, catalog, expired }) => `${id} "${catalog}"${expired ? ' expired' : ''}`)
    .sort();
}

export const memberCases: Cases = {
  async 'a new store is empty'({ a }) {
    assert.ok(a.location.length > 0);
    assert.deepEqual(await a.poll(), {
      complete: true,
      jobs: [],
      removedJobs: [],
      settings: {},
      claims: [],
      nextTasks: {},
    });
    assert.deepEqual(await a.tasks(ALL), []);
    assert.deepEqual(await a.runs(ALL), []);
    assert.deepEqual(await a.updateJobs([], true), []);
    assert.deepEqual(await a.handOver([], null), { accepted: [], claimed: [] });
    assert.deepEqual(await a.inspect(), {
      tasks: { waiting: 0, running: 0, failed: 0 },
      waitingKinds: [],
      problems: [],
    });
  },

  async 'members are listed with their catalogs until they close'({ a, b, connect, close }) {
    const longest = 'Zz09._-'.padEnd(120, 'x');
    await connect(longest);
    await a.poll();
    await b.renew('first');
    await b.renew('second');
    await a.poll();
    assert.deepEqual(await members(a), [`${longest} ""`, 'a ""', 'b "second"']);
    await close(b);
    await a.poll();
    assert.deepEqual(await members(a), [`${longest} ""`, 'a ""']);
  },

  async 'a lease ends unless it is renewed, and can be renewed after that'({ a, b }) {
    await sleep(LEASE_MS / 2);
    await a.renew('one');
    assert.deepEqual(await members(a), ['a "one"', 'b ""']);
    await sleep(LEASE_MS / 2 + 200);
    assert.deepEqual(await members(a), ['a "one"', 'b "" expired']);
    await b.renew('two');
    await a.poll();
    assert.deepEqual(await members(a), ['a "one"', 'b "two"']);
  },

  async 'state and claims outlive the members that wrote them'({ a, b, connect, close }) {
    const version = await write(a, newJob('job'));
    await a.configure({ seed: 's' }, false);
    await add(a, task('one'), task('two'));
    await claim(a, 1);
    await Promise.all([close(a), close(b)]);
    const later = await connect('later');
    const { settings, claims, jobs } = await later.poll();
    assert.equal(jobs[0]?.version, version);
    assert.deepEqual(settings, { seed: 's' });
    assert.deepEqual(claims, [
      { id: 'one', kind: KIND, attempt: 1, cancelling: false, owner: 'a' },
    ]);
    assert.equal((await later.tasks(ALL)).length, 2);
  },

  async 'members that connect at once share one store'({ a, connect }) {
    await Promise.all(range(10).map(async (n) => write(await connect(`m${n}`), newJob(`job${n}`))));
    assert.equal((await follow(a)).size, 10);
    assert.equal((await a.members()).length, 12);
  },

  async 'settings are merged, also when patches race, and every poll has them whole'({ a, b }) {
    await Promise.all([
      a.configure({ paused: true }, true),
      b.configure({ timezone: 'Europe/Berlin' }, false),
      a.configure({ seed: 'seed' }, false),
      b.configure({ lastTrigger: { at: 1, by: 'visit' } }, true),
    ]);
    await a.poll();
    const patch = { paused: false, lastTrigger: { at: 2, by: 'cli' } } as const;
    await b.configure(patch, false);
    await b.configure({}, false);
    await b.configure({ seed: undefined }, false);
    const expected = { ...patch, timezone: 'Europe/Berlin', seed: 'seed' };
    for (const by of [a, a, b]) assert.deepEqual((await by.poll()).settings, expected);
  },
};
