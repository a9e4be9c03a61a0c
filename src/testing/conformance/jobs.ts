import assert from 'node:assert/strict';
import type { JobRecord, JobUpdate } from '../../store/contract.js';
import { ALL, ids, newJob, range, run, setup } from './samples.js';
import { type Cases, follow, repeatDuring, wins, write } from './scene.js';

export const jobCases: Cases = {
  async 'an update changes only the parts that it names'({ a, b }) {
    const known = await follow(b);
    let job = { id: 'job', version: 0, lastRun: null } as JobRecord;
    const runs = [run('one', 'job'), run('two', 'job')];
    for (const { runs: added, ...parts } of [
      { setup: setup(), progress: { cursor: 0 } },
      { progress: { cursor: 5, owner: 'a' }, runs },
      { setup: setup('new'), runs: [] },
      { progress: { cursor: 6 } },
    ] as Partial<JobUpdate>[]) {
      const version = await write(a, { id: 'job', version: job.version, ...parts, runs: added });
      assert.ok(version > job.version);
      job = { ...job, ...parts, version, lastRun: added?.at(-1) ?? job.lastRun };
      assert.deepEqual((await follow(b, known)).get('job'), job);
    }
  },

  async 'an update that lost writes nothing, and the rest of its call applies'({ a, connect }) {
    const stale = await write(a, newJob('job'));
    const version = await write(a, { id: 'job', version: stale, progress: { cursor: 1 } });
    const lost = { progress: { cursor: 9 }, runs: [run('lost', 'job')] };
    for (const update of [
      { id: 'job', version: stale, ...lost },
      { id: 'job', version: version + 1, ...lost },
      { id: 'job', version: stale, remove: true, ...lost },
      newJob('job', lost),
      { id: 'missing', version, ...lost },
      newJob('missing', { version }),
    ]) {
      assert.deepEqual(await a.updateJobs([update], true), [null]);
    }
    const mixed = [newJob('x'), { id: 'job', version: stale, ...lost }, newJob('y')];
    assert.deepEqual(await wins(a, ...mixed), [true, false, true]);
    const known = await follow(await connect('c'));
    assert.deepEqual([...known.keys()].sort(), ['job', 'x', 'y']);
    assert.deepEqual(known.get('job')?.progress, { cursor: 1 });
    assert.deepEqual(await a.runs(ALL), []);
  },

  async 'a removed job keeps its history, and its id never has a version twice'({ a, b }) {
    const known = await follow(b);
    let highest = 0;
    for (const round of range(3)) {
      const version = await write(a, newJob('job'));
      assert.ok(version > highest);
      assert.equal((await follow(b, known)).get('job')?.version, version);
      const runs = [run(`r${round}`, 'job')];
      highest = await write(a, { id: 'job', version, remove: true, runs });
      assert.ok(highest > version);
      assert.equal((await follow(b, known)).size, 0);
      assert.deepEqual(await b.updateJobs([newJob('job', { version })], false), [null]);
      assert.deepEqual(await b.updateJobs([newJob('job', { version: highest })], false), [null]);
    }
    assert.deepEqual(ids(await b.runs({ ...ALL, jobId: 'job' })), ['r2', 'r1', 'r0']);
  },

  async 'a job removed and made again between two polls is present'({ a, b, connect }) {
    const first = await write(a, newJob('job'));
    const gone = await write(a, newJob('gone'));
    const known = await follow(b);
    const removal = (id: string, version: number) => ({ id, version, remove: true });
    await a.updateJobs([removal('job', first), removal('gone', gone)], false);
    const version = await write(a, newJob('job'));
    assert.deepEqual([...(await follow(b, known)).keys()], ['job']);
    assert.equal(known.get('job')?.version, version);
    const { complete, jobs } = await (await connect('c')).poll();
    assert.deepEqual([complete, ids(jobs)], [true, ['job']]);
  },

  async 'a poll for all gives every job again, and the next goes on from there'({ a, b }) {
    await write(a, newJob('own'));
    await write(b, newJob('other'));
    await a.poll();
    await write(b, { id: 'gone', version: await write(b, newJob('gone')), remove: true });
    const { complete, jobs } = await a.poll(true);
    assert.deepEqual([complete, ids(jobs).sort()], [true, ['other', 'own']]);
    await write(b, newJob('new'));
    assert.ok((await follow(a)).has('new'));
  },

  async 'overlapping calls on one connection each get their own answers'({ a }) {
    const calls = [[newJob('x'), newJob('y')], [newJob('z')], [newJob('y'), newJob('w')]];
    const won = await Promise.all(calls.map((updates) => wins(a, ...updates)));
    assert.deepEqual([won[0]?.[0], won[1], won[2]?.[1]], [true, [true], true]);
    assert.notEqual(won[0]?.[1], won[2]?.[0]);
  },

  async 'of racing updates exactly one wins'({ a, b, connect }) {
    const racers = [a, b, await connect('c'), a, b];
    let version = 0;
    for (const round of range(20)) {
      const update = (n: number) => newJob('job', { version, runs: [run(`${round}.${n}`, 'job')] });
      const results = await Promise.all(racers.map((by, n) => by.updateJobs([update(n)], false)));
      const winners = results.flat().filter((result) => result !== null);
      assert.equal(winners.length, 1);
      const winner = results.findIndex(([result]) => result !== null);
      assert.deepEqual(ids(await a.runs({ limit: 1 })), [`${round}.${winner}`]);
      version = Math.max(...winners);
    }
    assert.equal((await b.runs(ALL)).length, 20);
  },

  async 'in a call that changes several jobs, each update wins or loses alone'({ a, b }) {
    const jobs = range(3).map((n) => newJob(`job${n}`));
    const versions = await a.updateJobs(jobs, true);
    const steps = versions.map((version, n) => ({
      id: `job${n}`,
      version: version ?? 0,
      runs: [run(`${n}.first`, `job${n}`), run(`${n}.second`, `job${n}`)],
    }));
    await b.updateJobs(steps.slice(1, 2), false);
    const results = await a.updateJobs(steps, false);
    const known = await follow(b);
    assert.deepEqual(results, [known.get('job0')?.version, null, known.get('job2')?.version]);
    const newestFirst = [2, 0, 1].flatMap((n) => [`${n}.second`, `${n}.first`]);
    assert.deepEqual(ids(await b.runs(ALL)), newestFirst);
  },

  async 'batches that race in opposite orders give each job one winner'({ a, b }) {
    const batch = range(200).map((n) => newJob(`job${n}`));
    const [up, down] = await Promise.all([wins(a, ...batch), wins(b, ...batch.toReversed())]);
    for (const [n, won] of down.toReversed().entries()) assert.notEqual(won, up[n]);
  },

  async 'a poll has every write that had resolved, however writes overlap'({ a, b, connect }) {
    const watcher = await connect('watcher');
    const known = await follow(watcher);
    const written = new Map<string, number>();
    const writers = [a, b, a, b].map(async (writer, n) => {
      const id = `job${n}`;
      for (const cursor of range(40)) {
        const update = newJob(id, { version: written.get(id) ?? 0, progress: { cursor } });
        written.set(id, await write(writer, update));
      }
    });
    await repeatDuring(Promise.all(writers), async () => {
      const before = [...written];
      await follow(watcher, known);
      for (const [id, version] of before) assert.ok((known.get(id)?.version ?? 0) >= version);
    });
  },

  async 'ten thousand jobs are registered in one call'({ a, b }) {
    const known = await follow(b);
    const jobs = range(10_000).map((n) => newJob(`job${n}`));
    const versions = await a.updateJobs(jobs, true);
    await follow(b, known);
    assert.equal(known.size, 10_000);
    const polled = jobs.map(({ id }) => known.get(id)?.version);
    assert.deepEqual(polled, versions);
  },
};
