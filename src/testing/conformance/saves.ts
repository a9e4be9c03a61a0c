import assert from 'node:assert/strict';
import type { Fence, RunKey, Save, TaskRecord } from '../../store/contract.js';
import { becomes, end, newJob, range, task } from './samples.js';
import { add, type Cases, cancel, claimOne, finish, wins, write } from './scene.js';

const ONE: RunKey = { of: 'task', id: 'one' };
const SLOT: RunKey = { of: 'job', id: 'job@1' };

function save(name: string, seq: number, value = `"${name} ${seq}"`): Save {
  return { name, seq, note: { state: 'begun', done: 0, attempt: 1 }, value };
}

function ofTask({ id, owner, attempt }: TaskRecord): Fence {
  return { of: 'task', id, owner: owner as string, attempt };
}

const ofJob = (version: number): Fence => ({ of: 'job', id: SLOT.id, jobId: 'job', version });

export const saveCases: Cases = {
  async 'the latest saves come with all pieces of output, and those with their values'({ a, b }) {
    const pieces = [save('out1', -2), save('out0', -1)];
    await a.restore({ saves: [{ run: ONE, saves: [...pieces, save('x', 1), save('y', 2)] }] });
    assert.deepEqual(await b.saves(ONE, 1), [...pieces, save('y', 2, '')]);
    assert.deepEqual(await b.saves(ONE, 3), [...pieces, save('x', 1, ''), save('y', 2, '')]);
    assert.deepEqual(await b.saves(ONE), [...pieces, save('x', 1), save('y', 2)]);
  },

  async 'a save replaces that of its step, and saves are given in their order'({ a, b }) {
    await add(a, task('one'));
    const fence = ofTask(await claimOne(a));
    assert.equal(await a.save(fence, [save('x', 1), save('y', 2), save('z', 3, '')]), true);
    assert.equal(await a.save(fence, [save('x', 4)]), true);
    assert.deepEqual(await b.saves(ONE), [save('y', 2), save('z', 3, ''), save('x', 4)]);
    assert.deepEqual(await b.saves(ONE, 2), [save('z', 3, ''), save('x', 4, '')]);
    assert.deepEqual(await b.savedRuns(), [ONE]);
  },

  async 'saves that overlap are all kept, and the later of one step wins'({ a, b }) {
    await add(a, task('one'));
    const fence = ofTask(await claimOne(a));
    const all = range(40).map((seq) => save(`step ${seq % 20}`, seq));
    const accepted = await Promise.all(all.map((one) => a.save(fence, [one])));
    assert.deepEqual(new Set(accepted), new Set([true]));
    assert.deepEqual(await b.saves(ONE), all.slice(20));
  },

  async 'a former holder of a task cannot save'({ a, b }) {
    await add(a, task('one'));
    const first = await claimOne(a);
    await a.save(ofTask(first), [save('x', 1)]);
    await finish(b, end(first, becomes('waiting')));
    assert.equal(await a.save(ofTask(first), [save('x', 2)]), false);
    const second = await claimOne(a);
    assert.equal(await a.save(ofTask(first), [save('y', 2)]), false);
    assert.equal(await b.save(ofTask({ ...second, owner: 'b' }), [save('y', 2)]), false);
    assert.deepEqual(await b.saves(ONE), [save('x', 1)]);
    await finish(a, { ...end(second, null), hasSaves: true });
    assert.equal(await a.save(ofTask(second), [save('x', 3)]), false);
    assert.deepEqual(await b.savedRuns(), []);
  },

  async 'a task keeps its saves through a failure and a retry'({ a, b }) {
    await add(a, task('one'));
    const claimed = await claimOne(a);
    await a.save(ofTask(claimed), [save('x', 1)]);
    await finish(a, { ...end(claimed, becomes('failed')), hasSaves: true });
    await b.steerTask('one', { type: 'retry' });
    assert.equal(await b.enqueue(task('one')), 'duplicate');
    assert.deepEqual(await b.saves(ONE), [save('x', 1)]);
  },

  async 'saves go with a task that is cancelled, replaced or succeeded by another'({ a, b }) {
    const overruns = { ...becomes('running'), overrun: true };
    const endings: ((claimed: TaskRecord) => Promise<unknown>)[] = [
      (one) => finish(a, end(one, becomes('waiting'))).then(() => cancel(b, one.id)),
      (one) => cancel(b, one.id).then(() => finish(a, end(one, becomes('waiting')))),
      (one) => finish(a, end(one, becomes('failed'))).then(() => add(b, task(one.id))),
      async (one) => {
        await finish(a, end(one, overruns));
        await add(b, task(one.id));
        await finish(a, end(one, becomes('failed')));
      },
    ];
    for (const [index, ending] of endings.entries()) {
      await add(a, task('one'));
      const claimed = await claimOne(a);
      assert.equal(await a.save(ofTask(claimed), [save('x', 1)]), true);
      await ending(claimed);
      assert.deepEqual(await b.savedRuns(), [], `ending ${index + 1}`);
    }
  },

  async "a job's run saves only at the job's present version, and leaves it as it is"({ a, b }) {
    const first = await write(a, newJob('job'));
    assert.equal(await a.save(ofJob(first), [save('x', 1)]), true);
    const second = await write(b, { id: 'job', version: first, progress: { cursor: 1 } });
    assert.equal(await a.save(ofJob(first), [save('x', 2)]), false);
    assert.equal(await a.save(ofJob(second), [save('y', 2)]), true);
    const third = await write(b, { id: 'job', version: second, remove: true });
    assert.equal(await a.save(ofJob(third), [save('z', 3)]), false);
    assert.deepEqual(await b.saves(SLOT), [save('x', 1), save('y', 2)]);
  },

  async "an update that wins drops the saves of the run that it names, and no task's"({ a, b }) {
    const first = await write(a, newJob('job'));
    const version = await write(a, { id: 'job', version: first, progress: { cursor: 1 } });
    await add(a, task(SLOT.id));
    await a.save(ofTask(await claimOne(a)), [save('x', 1)]);
    await a.save(ofJob(version), [save('x', 2)]);
    const drop = { id: 'job', progress: { cursor: 2 }, dropSaves: SLOT.id };
    assert.deepEqual(await wins(b, { ...drop, version: first }), [false]);
    assert.deepEqual(await b.saves(SLOT), [save('x', 2)]);
    await write(b, { ...drop, version });
    assert.deepEqual(await a.savedRuns(), [{ of: 'task', id: SLOT.id }]);
  },

  async 'a save that races with the end of its run leaves nothing behind'({ a, b }) {
    for (const round of range(25)) {
      await add(a, task('one'));
      const claimed = await claimOne(a);
      const version = await write(a, newJob('job'));
      await Promise.all([
        a.save(ofTask(claimed), [save('x', round)]),
        a.save(ofJob(version), [save('x', round)]),
        finish(b, { ...end(claimed, null), hasSaves: true }),
        write(b, { id: 'job', version, remove: true, dropSaves: SLOT.id }),
      ]);
      assert.deepEqual(await a.savedRuns(), []);
    }
  },

  async 'names and values of saves are kept exactly, also when restored'({ a, b }) {
    const names = ['a', 'A', 'a ', "it's \0 \\ ~\ud800~", '😀'.repeat(100)];
    const saves = names.map((name, seq) => save(name, seq, `${name}${'é"'.repeat(100_000)}`));
    await a.restore({ saves: [{ run: SLOT, saves: [save('a', 0)] }] });
    await a.restore({ saves: [{ run: SLOT, saves }] });
    assert.deepEqual(await b.saves(SLOT), saves);
    await add(a, task('one'));
    await a.save(ofTask(await claimOne(a)), saves);
    assert.deepEqual(await b.saves(ONE), saves);
  },

  async "a member's activity is that of its last renewal"({ a, b }) {
    const activityOfA = async () => (await b.members()).find(({ id }) => id === 'a')?.activity;
    await a.renew('catalog', '["é\\"\'"]');
    assert.equal(await activityOfA(), '["é\\"\'"]');
    await a.renew('catalog');
    assert.equal(await activityOfA(), undefined);
  },
};
