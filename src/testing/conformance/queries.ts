import assert from 'node:assert/strict';
import { ALL, becomes, end, ids, KIND, NOW, newJob, run, task } from './samples.js';
import { add, type Cases, claimOne, finish, write } from './scene.js';

export const queryCases: Cases = {
  async 'runs are chosen by several statuses, and by when they started'({ a, b }) {
    const statuses = ['failed', 'succeeded', 'timedOut'] as const;
    const runs = statuses.map((status, n) => run(status, 'job', { status, startedAt: NOW + n }));
    const version = await write(a, newJob('job', { runs: runs.slice(0, 2) }));
    await write(a, { id: 'job', version, runs: runs.slice(2) });
    await add(a, task('task'));
    await finish(a, end(await claimOne(a), null, run('task', null, { startedAt: NOW + 3 })));
    const found = async (query: object) => ids(await b.runs({ ...ALL, ...query }));
    assert.deepEqual(await found({ statuses: ['failed', 'timedOut'] }), ['timedOut', 'failed']);
    assert.deepEqual(await found({ since: NOW + 2 }), ['task', 'timedOut']);
    assert.deepEqual(await found({ until: NOW + 1 }), ['succeeded', 'failed']);
    const narrow = { since: NOW + 1, until: NOW + 3, statuses: ['succeeded'], offset: 1 };
    assert.deepEqual(await found(narrow), ['succeeded']);
  },

  async 'tasks are tallied by kind and state, for all groups or for one'({ a, b }) {
    assert.deepEqual(await b.tally(), {});
    const starts = [[NOW, 2]] as const;
    const failed = task('failed', { state: 'failed', group: 'g' });
    await a.restore({ tasks: [failed], starts: { idle: starts } });
    await add(a, task('first', { group: 'g' }), task('blocked', { group: 'g' }));
    await add(a, task('later', { runAt: NOW + 1 }), task('other', { kind: 'url' }));
    const first = await claimOne(a);
    const idle = { waiting: 0, running: 0, failed: 0, starts };
    assert.deepEqual(await b.tally(), {
      [KIND]: { waiting: 2, running: 1, failed: 1 },
      url: { waiting: 1, running: 0, failed: 0 },
      idle,
    });
    assert.deepEqual(await b.tally('g'), { [KIND]: { waiting: 1, running: 1, failed: 1 }, idle });
    assert.deepEqual(await b.tally('none'), { idle });
    await finish(a, end(first, { ...becomes('running'), overrun: true }));
    assert.deepEqual((await b.tally('g'))[KIND], { waiting: 1, running: 1, failed: 1 });
  },

  async "a job's record that drops a retry amends only the attempt before it"({ a, b }) {
    const [first, second] = [1, 2].map((attempt) => run('r', 'job', { status: 'failed', attempt }));
    const retried = [first, second].map((one) => ({
      ...run('', null),
      ...one,
      willRetry: true as const,
    }));
    const other = run('r', 'other', { status: 'failed', willRetry: true });
    const version = await write(a, newJob('job', { runs: retried }));
    await write(a, newJob('other', { runs: [other] }));
    const dropped = run('r', 'job', { status: 'cancelled', attempt: 0, dropsRetry: true });
    await write(b, { id: 'job', version, runs: [dropped] });
    assert.deepEqual(await a.runs(ALL), [dropped, other, second, retried[0]]);
  },

  async "a cancel drops a task's retry, also while its stopped code runs on"({ a, b }) {
    for (const state of ['waiting', 'running'] as const) {
      const failed = run(state, null, { status: 'timedOut' });
      const dropped = run(state, null, { status: 'cancelled', attempt: 0, dropsRetry: true });
      await add(a, task(state));
      await finish(
        a,
        end(await claimOne(a), becomes(state, NOW + 1), { ...failed, willRetry: true }),
      );
      assert.equal(await b.steerTask(state, { type: 'cancel', run: dropped }), state);
      await b.steerTask(state, { type: 'cancel', run: dropped });
      assert.deepEqual(await a.runs({ ...ALL, id: state }), [dropped, failed]);
    }
  },

  async 'an attempt that fails as it is being cancelled promises no retry'({ a, b }) {
    await add(a, task('one'));
    const claimed = await claimOne(a);
    await b.steerTask('one', { type: 'cancel', run: run('one', null, { status: 'cancelled' }) });
    const failed = run('one', null, { status: 'failed' });
    await finish(a, end(claimed, becomes('waiting'), { ...failed, willRetry: true }));
    assert.deepEqual([await b.runs(ALL), await b.tasks(ALL)], [[failed], []]);
  },
};
