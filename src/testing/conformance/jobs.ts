import assert from 'node:assert/strict';
import { ALL, ids, newJob, range, run, setup } from './samples.js';
import { type Cases, follow, write } from './scene.js';

export const jobCases: Cases = {
  async 'an update changes only the parts that it names'({ a, b }) {
    const first = await write(a, newJob('job'));
    assert.ok(first > 0);
    const known = await follow(b);
    const job = {
      id: 'job',
      version: first,
      setup: setup(),
      progress: { cursor: 0 },
      lastRun: null,
    };
    assert.deepEqual(known.get('job'), job);

    const runs = [run('one', 'job'), run('two', 'job')];
    const second = await write(a, {
      id: 'job',
      version: first,
      progress: { cursor: 5, owner: 'a' },
      runs,
    });
    const third = await write(a, { id: 'job', version: second, setup: setup('new'), runs: [] });
    assert.ok(first < second && second < third);
    const changed = { ...job, version: third, setup: setup('new'), lastRun: runs[1] };
    assert.deepEqual((await follow(b, known)).get('job'), {
      ...changed,
      progress: { cursor: 5, owner: 'a' },
    });

    const version = await write(a, { id: 'job', version: third, progress: { cursor: 6 } });
    assert.deepEqual((await follow(b, known)).get('job'), {
      ...changed,
      version,
      progress: { cursor: 6 },
    });
  },

  async 'an update that lost writes nothing, and the others of its call still apply'({
    a,
    connect,
  }) {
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
    const results = await a.updateJobs(
      [newJob('x'), { id: 'job', version: stale, ...lost }, newJob('y')],
      true,
    );
    assert.deepEqual(
      results.map((result) => result !== null),
      [true, false, true],
    );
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
      highest = await write(a, {
        id: 'job',
        version,
        remove: true,
        runs: [run(`r${round}`, 'job')],
      });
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
    await a.updateJobs(
      [
        { id: 'job', version: first, remove: true },
        { id: 'gone', version: gone, remove: true },
      ],
      false,
    );
    const version = await write(a, newJob('job'));
    await follow(b, known);
    assert.deepEqual(
      [...known.values()].map((job) => [job.id, job.version]),
      [['job', version]],
    );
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
    const answers = await Promise.all(calls.map((updates) => a.updateJobs(updates, false)));
    const won = answers.map((versions) => versions.map((version) => version !== null));
    assert.deepEqual([won[0]?.[0], won[1], won[2]?.[1]], [true, [true], true]);
    assert.notEqual(won[0]?.[1], won[2]?.[0]);
  },

  async 'of racing updates exactly one wins'({ a, b, connect }) {
    const racers = [a, b, await connect('c'), a, b];
    let version = 0;
    for (const round of range(20)) {
      const results = await Promise.all(
        racers.map((racer, n) => {
          const runs = [run(`${round}.${n}`, 'job')];
          return racer.updateJobs([newJob('job', { version, runs })], false);
        }),
      );
      const winners = results.flat().filter((result) => result !== null);
      assert.equal(winners.length, 1);
      const winner = results.findIndex(([result]) => result !== null);
      assert.deepEqual(ids(await a.runs({ limit: 1 })), [`${round}.${winner}`]);
      version = Math.max(...winners);
    }
    assert.equal((await b.runs(ALL)).length, 20);
  },

  async 'in a call that changes several jobs, each update wins or loses alone'({ a, b }) {
    const versions = await a.updateJobs(
      range(3).map((n) => newJob(`job${n}`)),
      true,
    );
    const steps = versions.map((version, n) => ({
      id: `job${n}`,
      version: version ?? 0,
      runs: [run(`${n}.first`, `job${n}`), run(`${n}.second`, `job${n}`)],
    }));
    await b.updateJobs(steps.slice(1, 2), false);
    const results = await a.updateJobs(steps, false);
    const known = await follow(b);
    assert.deepEqual(results, [known.get('job0')?.version, null, known.get('job2')?.version]);
    assert.deepEqual(
      ids(await b.runs(ALL)),
      [2, 0, 1].flatMap((n) => [`${n}.second`, `${n}.first`]),
    );
  },

  async 'batches that race in opposite orders give each job one winner'({ a, b }) {
    const batch = range(200).map((n) => newJob(`job${n}`));
    const [up, down] = await Promise.all([
      a.updateJobs(batch, true),
      b.updateJobs(batch.toReversed(), true),
    ]);
    for (const [n, result] of down.toReversed().entries())
      assert.notEqual(result === null, up[n] === null);
  },

  async 'a poll has every write that resolved before it, however writes overlap'({
    a,
    b,
    connect,
  }) {
    const watcher = await connect('watcher');
    const known = await follow(watcher);
    const written = new Map<string, number>();
    let writing = true;
    const writers = Promise.all(
      [a, b, a, b].map(async (writer, n) => {
        const id = `job${n}`;
        for (const cursor of range(40)) {
          const update = newJob(id, { version: written.get(id) ?? 0, progress: { cursor } });
          written.set(id, await write(writer, update));
        }
      }),
    ).finally(() => {
      writing = false;
    });
    const watching = (async () => {
      for (let last = false; !last; await new Promise(setImmediate)) {
        last = !writing;
        const before = [...written];
        await follow(watcher, known);
        for (const [id, version] of before) assert.ok((known.get(id)?.version ?? 0) >= version);
      }
    })();
    await Promise.all([writers, watching]);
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
