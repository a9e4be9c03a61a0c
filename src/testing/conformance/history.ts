import assert from 'node:assert/strict';
import { FAILURES } from '../../model/run.js';
import type { Connection } from '../../store/contract.js';
import { RETENTION } from '../../store/retention.js';
import { ALL, end, ids, newJob, range, run, task } from './samples.js';
import { add, type Cases, claim, complete, finish, write } from './scene.js';

/** "About twice" the stated numbers. */
const SLACK = 2.5;

const runsOf = (jobId: string, count: number, from = 0) =>
  range(count).map((n) => run(`${jobId}.${from + n}`, jobId));

const failure = (id: string, jobId: string | null, n: number) =>
  run(id, jobId, { status: FAILURES[n % FAILURES.length], error: 'boom' });

const failuresOf = (jobId: string, count: number, from = 0) =>
  range(count).map((n) => failure(`bad-${jobId}.${from + n}`, jobId, n));

async function failTasks(by: Connection, name: string, count: number, awaited: boolean) {
  for (let from = 0; from < count; from += 250) {
    await add(by, ...range(250).map((n) => task(`${name}.${from + n}`, { awaited })));
    const claimed = await claim(by, 250);
    const ends = claimed.map((one, n) => ({ ...end(one, null), run: failure(one.id, null, n) }));
    await finish(by, ...ends);
  }
}

async function runTasks(by: Connection, name: string, count: number, awaited: boolean) {
  for (let from = 0; from < count; from += 250) {
    await add(by, ...range(250).map((n) => task(`${name}.${from + n}`, { awaited })));
    await complete(by, await claim(by, 250));
  }
}

/** The bucket has at least the newest `keep` of `total` runs, and not far more. */
function assertBucket(kept: string[], name: string, total: number, keep: number) {
  const found = kept.filter((id) => id.startsWith(`${name}.`));
  const newest = range(keep).map((n) => `${name}.${total - 1 - n}`);
  assert.deepEqual(found.slice(0, keep), newest);
  assertBounded(found, keep);
}

function assertBounded({ length }: unknown[], limit: number, atLeast = limit) {
  assert.ok(length >= atLeast && length <= limit * SLACK, `${length} runs are kept for ${limit}`);
}

export const historyCases: Cases = {
  async 'runs are listed last recorded first, by id, job, status and page'({ a, b }) {
    const result = { status: 'failed', error: 'boom', output: 'out', code: 500 } as const;
    const failed = run('x1', 'x', { ...result, caughtUp: true, endedAt: 9e12 });
    const version = await write(a, newJob('x', { runs: [failed] }));
    await add(a, task('t'));
    await complete(b, await claim(b));
    await write(a, newJob('y', { runs: runsOf('y', 2) }));
    const retry = run('x1', 'x', { attempt: 2, endedAt: 1 });
    await write(b, { id: 'x', version, runs: [retry] });
    assert.deepEqual(ids(await a.runs(ALL)), ['x1', 'y.1', 'y.0', 't', 'x1']);
    assert.deepEqual(ids(await a.runs({ limit: 2, offset: 2 })), ['y.0', 't']);
    assert.deepEqual(ids(await a.runs({ ...ALL, jobId: null })), ['t']);
    assert.deepEqual(ids(await a.runs({ limit: 1, offset: 1, jobId: 'y' })), ['y.0']);
    assert.deepEqual(await a.runs({ ...ALL, id: 'x1' }), [retry, failed]);
    assert.deepEqual(await b.runs({ limit: 1, statuses: ['failed'] }), [failed]);
    assert.deepEqual(await b.runs({ ...ALL, statuses: ['failed'], jobId: 'y' }), []);
  },

  async "a busy job's history is bounded, and pushes out no other job's"({ a, b }) {
    await write(a, newJob('quiet', { runs: runsOf('quiet', 3) }));
    let version = await write(a, newJob('busy'));
    for (const n of range(60))
      version = await write(a, { id: 'busy', version, runs: runsOf('busy', 50, n * 50) });
    assertBucket(ids(await b.runs({ ...ALL, jobId: 'busy' })), 'busy', 3000, RETENTION.job);
    assert.equal((await b.runs({ ...ALL, jobId: 'quiet' })).length, 3);
  },

  async 'history is bounded when each member records little and leaves'({ a, connect, close }) {
    let version = await write(a, newJob('job'));
    for (const n of range(40)) {
      const passing = await connect(`m${n}`);
      version = await write(passing, { id: 'job', version, runs: runsOf('job', 50, n * 50) });
      await close(passing);
    }
    assertBucket(ids(await a.runs(ALL)), 'job', 2000, RETENTION.job);
  },

  async "all jobs' history is bounded together, and the fullest give way"({ a, b }) {
    await write(a, newJob('quiet', { runs: runsOf('quiet', 3) }));
    for (const n of range(75)) await write(a, newJob(`job${n}`, { runs: runsOf(`job${n}`, 400) }));
    const kept = await b.runs(ALL);
    assertBounded(kept, RETENTION.allJobs, RETENTION.allJobs * 0.9 + 1);
    const found = new Set(ids(kept));
    for (const id of [...ids(runsOf('quiet', 3)), ...range(75).map((n) => `job${n}.399`)])
      assert.ok(found.has(id), id);
  },

  async "successes push out none of a job's failures, even once it is removed"({ a, b }) {
    const failures = failuresOf('job', 60);
    const keptFailures = async () =>
      (await b.runs({ ...ALL, jobId: 'job' })).filter(({ status }) => status !== 'succeeded');
    let version = await write(a, newJob('job', { runs: failures }));
    for (const n of range(20))
      version = await write(a, { id: 'job', version, runs: runsOf('job', 100, n * 100) });
    assert.deepEqual(await keptFailures(), failures.toReversed());
    await write(a, { id: 'job', version, remove: true });
    for (const n of range(30)) {
      version = await write(a, newJob(`job${n}`, { runs: runsOf(`job${n}`, 100) }));
      await write(a, { id: `job${n}`, version, remove: true });
    }
    assert.deepEqual(await keptFailures(), failures.toReversed());
  },

  async "a job's failures are bounded, and push out no other job's"({ a, b }) {
    await write(a, newJob('quiet', { runs: failuresOf('quiet', 3) }));
    let version = await write(a, newJob('busy'));
    for (const n of range(50))
      version = await write(a, { id: 'busy', version, runs: failuresOf('busy', 100, n * 100) });
    assertBucket(ids(await b.runs(ALL)), 'bad-busy', 5000, RETENTION.jobFailures);
    assert.equal((await b.runs({ ...ALL, jobId: 'quiet' })).length, 3);
  },

  async 'the failures of all jobs are bounded together, and so are those of removed jobs'({
    a,
    b,
  }) {
    const versions = [];
    for (const n of range(65))
      versions.push(await write(a, newJob(`job${n}`, { runs: failuresOf(`job${n}`, 400) })));
    assertBounded(await b.runs(ALL), RETENTION.allJobs, RETENTION.allJobs * 0.9);
    const removals = versions.map((version, n) => ({ id: `job${n}`, version, remove: true }));
    await a.updateJobs(removals, false);
    await write(a, newJob('later', { runs: runsOf('later', RETENTION.allJobs) }));
    const removed = (await b.runs(ALL)).filter(({ jobId }) => jobId !== 'later');
    assertBounded(removed, RETENTION.removedJobs);
  },

  async "tasks' failures are bounded, and outlast any number of successes"({ a, b }) {
    await failTasks(a, 'bad', 3000, false);
    await failTasks(a, 'bad-awaited', 250, true);
    await runTasks(a, 'plain', 3000, false);
    await runTasks(a, 'awaited', 4000, true);
    const kept = ids(await b.runs(ALL));
    assertBucket(kept, 'bad', 3000, RETENTION.tasks);
    assertBucket(kept, 'bad-awaited', 250, 250);
    assertBucket(kept, 'plain', 3000, RETENTION.tasks);
  },

  async 'removed jobs share one bounded bucket'({ a, b }) {
    for (const n of range(50)) {
      const version = await write(a, newJob(`job${n}`, { runs: runsOf(`job${n}`, 100) }));
      await write(a, { id: `job${n}`, version, remove: true });
    }
    const kept = ids(await b.runs(ALL));
    assertBounded(kept, RETENTION.removedJobs);
    assert.equal(kept[0], 'job49.99');
  },

  async 'tasks and awaited tasks have bounded buckets of their own'({ a, b }) {
    await write(a, newJob('job', { runs: runsOf('job', 1) }));
    await runTasks(a, 'awaited', 5500, true);
    await runTasks(a, 'plain', 3500, false);
    const kept = ids(await b.runs(ALL));
    assertBucket(kept, 'plain', 3500, RETENTION.tasks);
    assertBucket(kept, 'awaited', 5500, RETENTION.awaited);
    assert.equal(kept.at(-1), 'job.0');
  },
};
