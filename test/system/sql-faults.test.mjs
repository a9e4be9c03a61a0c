import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  ALL,
  end,
  ids,
  newJob,
  range,
  run,
  task,
  want,
} from '../../src/testing/conformance/samples.ts';
import { add, claim, finish, follow, write } from '../../src/testing/conformance/scene.ts';
import { DATABASES, openStore, startDatabase, startProxy } from './support/databases.mjs';

/** Each pooled connection that died may fail one operation. */
async function recovered(connection) {
  for (const _ of range(10)) if (await connection.poll().catch(() => null)) return;
  assert.fail('The connection did not recover');
}

for (const kind of DATABASES) {
  describe(`faults of ${kind}`, () => {
    let server;
    before(async () => {
      server = await startDatabase(kind);
    });
    after(() => server?.close());

    /** `far` reaches the store through the proxy, and `near` directly. */
    async function hosts(t, extra) {
      const description = server.describe({ poolSize: 1 });
      const proxy = await startProxy(server.port);
      const far = openStore({ ...description, port: proxy.port, ...extra });
      const near = openStore(description);
      t.after(async () => {
        await proxy.close();
        await Promise.allSettled([far.pool.end(), near.pool.end()]);
      });
      return {
        proxy,
        description,
        far: await far.store.connect({ id: 'far' }),
        near: await near.store.connect({ id: 'near' }),
      };
    }

    test('what was acknowledged survives a crash of the server, and the connection recovers', async (t) => {
      const { near } = await hosts(t);
      const version = await write(near, newJob('job'));
      await add(near, task('done'), task('claimed'), task('waiting'));
      const [done] = await claim(near, 2);
      await finish(near, end(done, null, run('done', null)));
      await server.stop({ crash: true });
      await assert.rejects(near.enqueue(task('refused')));
      await assert.rejects(near.poll());
      await server.start();
      await recovered(near);
      await write(near, { id: 'job', version, progress: { cursor: 1 } });
      assert.deepEqual(ids((await near.poll()).claims), ['claimed']);
      assert.deepEqual(ids(await near.runs(ALL)), ['done']);
      assert.deepEqual(ids(await claim(near)), ['waiting']);
    });

    test('a conflict that never ends is given up, with its cause', async (t) => {
      const { near, description } = await hosts(t);
      await server.query(
        `create unique index ${description.prefix}odd on ${description.prefix}tasks (added_at)`,
      );
      await add(near, task('one'));
      await assert.rejects(add(near, task('two')), /conflict 12 times in a row \(duplicate/i);
      assert.deepEqual(ids(await claim(near)), ['one']);
    });

    // Both databases share the loop, and this is the quicker to set up.
    if (kind === 'postgres')
      test('a claim gives up on delayed tasks that never become ready', async (t) => {
        const { near, description } = await hosts(t);
        await add(near, ...range(2000).map((n) => task(`t${n}`, { runAt: 1 })));
        await server.query(
          `create rule undo as on update to ${description.prefix}tasks do instead nothing`,
        );
        await assert.rejects(claim(near), /still due after 500 batches/);
      });

    test('connections cut at any moment lose no acknowledged task, and raise no error event', async (t) => {
      const { proxy, far, near } = await hosts(t, { poolSize: 3 });
      const cutting = setInterval(proxy.drop, 40);
      t.after(() => clearInterval(cutting));
      const acknowledged = [];
      const claimed = [];
      let failures = 0;
      for (let n = 0; failures < 20 || acknowledged.length < 50; n++) {
        const results = await Promise.allSettled([
          far
            .enqueue(task(`t${n}`, { group: n % 3 ? null : `g${n}` }))
            .then(() => acknowledged.push(`t${n}`)),
          claim(far, 1).then((tasks) => claimed.push(...ids(tasks))),
          far.poll(),
        ]);
        failures += results.filter(({ status }) => status === 'rejected').length;
        if (n % 10 === 0) await sleep(20);
      }
      const kept = ids(await near.tasks(ALL));
      assert.deepEqual(
        acknowledged.filter((id) => !kept.includes(id)),
        [],
      );
      assert.equal(new Set(claimed).size, claimed.length);
    });

    test('a write whose reply is lost rejects, and repeating it does nothing twice', async (t) => {
      const { proxy, far, near } = await hosts(t);
      const losing = (operation) => Promise.all([proxy.loseReply(), assert.rejects(operation)]);
      const creation = newJob('job', { runs: [run('slot', 'job')] });
      await losing(() => far.updateJobs([creation], true));
      assert.deepEqual(await far.updateJobs([creation], true), [null]);
      const step = {
        id: 'job',
        version: (await follow(far)).get('job').version,
        progress: { cursor: 1 },
        runs: [run('next', 'job')],
      };
      await losing(() => far.updateJobs([step], false));
      assert.deepEqual(await far.updateJobs([step], false), [null]);

      await losing(() => far.enqueue(task('one')));
      assert.equal(await far.enqueue(task('one')), 'duplicate');

      await losing(() => claim(far));
      assert.deepEqual((await far.poll()).claims, [
        { id: 'one', kind: 'handler:work', attempt: 1, owner: 'far', cancelling: false },
      ]);
      const ending = end((await near.tasks(ALL))[0], null, run('one', null));
      await losing(() => finish(far, ending));
      assert.deepEqual(await finish(far, ending), [false]);
      assert.deepEqual(ids(await near.runs(ALL)), ['one', 'next', 'slot']);
    });

    test('a poll whose reply is lost misses nothing', async (t) => {
      const { proxy, far, near } = await hosts(t);
      const known = await follow(far);
      await write(near, newJob('job'));
      await Promise.all([proxy.loseReply(/select/), assert.rejects(far.poll())]);
      assert.ok((await follow(far, known)).has('job'));
    });

    test('a silent server gives an error in time, and the pool gets its place back', async (t) => {
      const { proxy, far } = await hosts(t, { timeout: 1500 });
      proxy.silence();
      await assert.rejects(far.enqueue(task('one')), /gave no answer within 1500 ms/);
      proxy.silence(false);
      assert.equal(await far.enqueue(task('one')), 'added');
    });

    test('a host that freezes inside a transaction loses its locks and its write', async (t) => {
      const { proxy, far, near } = await hosts(t);
      const frozen = proxy.loseRequest();
      const failing = assert.rejects(write(far, newJob('theirs')));
      await frozen;
      await write(near, newJob('ours'));
      await failing;
      assert.deepEqual([...(await follow(near)).keys()], ['ours']);
    });

    test('a task that commits late is claimed before those added after it', async (t) => {
      const { description, near } = await hosts(t);
      const { pool } = openStore(description);
      const slow = await (kind === 'postgres' ? pool.connect() : pool.getConnection());
      t.after(() => {
        slow.release();
        return pool.end();
      });
      await slow.query('begin');
      await slow.query(`insert into ${description.prefix}tasks
        (id, kind, stage, priority, added_at, run_at, started_at, attempt, failures, interruptions, cancelling, awaited, body)
        values ('late', 'handler:work', 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, '{}')`);
      await add(near, ...range(5).map((n) => task(`t${n}`)));
      for (const n of range(3)) assert.deepEqual(ids(await claim(near, 1)), [`t${n}`]);
      await slow.query('commit');
      assert.deepEqual(ids((await near.handOver([], want(2))).claimed), ['late', 't3']);
    });

    test('hosts that add the same ids in opposite orders both get their answers', async (t) => {
      const { far, near } = await hosts(t);
      for (const round of range(3)) {
        const tasks = range(500).map((n) => task(`${round}.${n}`));
        const answers = await Promise.all([
          ...tasks.map((one) => far.enqueue(one)),
          ...tasks.toReversed().map((one) => near.enqueue(one)),
        ]);
        assert.equal(answers.filter((answer) => answer === 'added').length, 500);
      }
    });
  });
}
