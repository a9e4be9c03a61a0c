import assert from 'node:assert/strict';
import { ALL, end, ids, NOW, newJob, range, run, setup, task } from './samples.js';
import { add, type Cases, claim, finish, follow, write } from './scene.js';

export const restoreCases: Cases = {
  async 'restored jobs, runs and receipts are as they were given'({ a, b }) {
    const before = await write(a, newJob('job'));
    const known = await follow(b);
    const lastRun = run('last', 'job');
    const job = { id: 'job', setup: setup('copied'), progress: { cursor: 7 }, lastRun };
    const runs = [run('one', 'job'), run('two', null), run('three', 'removed')];
    await a.restore({ jobs: [job], runs, receipts: ['r', '\ud800'] });
    const { version = 0, ...rest } = (await follow(b, known)).get('job') ?? {};
    assert.deepEqual(rest, job);
    await write(b, { id: 'job', version, progress: { cursor: 8 } });
    assert.ok(version > before);
    assert.deepEqual(await b.runs(ALL), runs.toReversed());
    assert.deepEqual(await b.runs({ ...ALL, jobId: 'removed' }), [runs[2]]);
    assert.deepEqual((await b.receipts()).sort(), ['r', '\ud800']);
    assert.equal(await b.enqueue(task('one'), { receipt: 'r' }), 'duplicate');
  },

  async 'restored tasks keep their state, order and groups'({ a, b }) {
    const claimed = { state: 'running', owner: 'gone', attempt: 2, startedAt: NOW } as const;
    const running = task('g2', { group: 'g', ...claimed, cancelling: true });
    const tasks = [
      task('g1', { group: 'g', state: 'failed', failures: 3 }),
      running,
      task('g3', { group: 'g' }),
      task('h1', { group: 'h' }),
      task('free'),
    ];
    await a.restore({ tasks: tasks.slice(0, 2) });
    await a.restore({ tasks: tasks.slice(2) });
    assert.deepEqual(await b.tasks(ALL), tasks);
    assert.deepEqual(ids(await claim(b)), ['h1', 'free']);
    assert.deepEqual(await finish(b, end(running)), [true]);
    assert.deepEqual(ids(await claim(b)), ['g3']);
  },

  async 'tasks are paged from the one after a given task'({ a, b }) {
    await add(a, ...range(6).map((n) => task(`t${n}`)));
    const page = async (after: string, limit = 2) => ids(await b.tasks({ limit, after }));
    assert.deepEqual(await page('t0'), ['t1', 't2']);
    assert.deepEqual(await page('t2'), ['t3', 't4']);
    assert.deepEqual(await page('t4'), ['t5']);
    await add(a, task('t6'));
    assert.deepEqual(await page('t5'), ['t6']);
    assert.deepEqual(await page('t2', 1), ['t3']);
    assert.deepEqual(await page('gone'), []);
    await claim(a, 2);
    assert.deepEqual(ids(await b.tasks({ limit: 1, after: 't0', state: 'waiting' })), ['t2']);
  },
};
