// A deploy: this version opens a store that processes of version 0.1.0 are still writing to.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { after, before, describe, test } from 'node:test';
import {
  ALL,
  becomes,
  end,
  ids,
  newJob,
  range,
  run,
  task,
  want,
} from '../../src/testing/conformance/samples.ts';
import {
  add,
  claim,
  claimOne,
  complete,
  finish,
  follow,
  write,
} from '../../src/testing/conformance/scene.ts';
import { dump, fill, using } from '../store/support/filled-store.mjs';
import { eventually, scratchSite } from '../support/site.mjs';
import { DATABASES, openPool, openSite, openStore, startDatabase } from './support/databases.mjs';
import { buildReleased } from './support/released.mjs';

const released = await buildReleased();
after(() => rmSync(released, { recursive: true, force: true }));

function startOldSite(site, name, database) {
  const { root, stateDir } = site;
  const facts = JSON.stringify({ released, name, root, stateDir, database });
  const program = join(import.meta.dirname, 'support/released-site.cjs');
  const child = spawn(process.execPath, [program, facts], { stdio: ['ignore', 'pipe', 'inherit'] });
  const lines = [];
  createInterface({ input: child.stdout }).on('line', (line) => lines.push(line));
  site.cleanups.push(() => child.kill('SIGKILL'));
  return { lines, ended: once(child, 'close') };
}

/** Two crons open the store at once, when each of three old sites has enqueued `head` tasks. */
async function upgradeUnderLoad(t, head, database) {
  const site = scratchSite(t);
  const old = ['a', 'b', 'c'].map((name) => startOldSite(site, name, database));
  await eventually(() => old.every(({ lines }) => lines.length >= head), 'the old sites', 60_000);
  const crons = range(2).map(() => {
    if (!database) return site.start();
    const { store, pool } = openStore(database);
    site.cleanups.push(() => pool.end());
    return site.start({ store, stateDir: undefined });
  });
  await Promise.all(crons.map((cron, n) => cron.enqueue({ handler: 'mail', id: `new.${n}` })));
  await Promise.all(old.map(({ ended }) => ended));

  const kept = (await crons[0].tasks(ALL)).map(({ id }) => id);
  for (const { lines } of old) {
    assert.match(lines.pop(), /^refused: .*version 2.*Upgrade visitcron/);
    const acknowledged = new Set(lines);
    assert.deepEqual(
      kept.filter((id) => acknowledged.has(id)),
      lines,
    );
  }
  assert.ok(kept.includes('new.0') && kept.includes('new.1'));
  assert.deepEqual(site.logged, []);
}

describe('the file store', () => {
  // About every 17 tasks of each site, one of them compacts.
  for (const head of [1, 14, 16, 17, 18, 35, 200]) {
    test(`keeps all that old sites acknowledged, from their task ${head} on`, (t) =>
      upgradeUnderLoad(t, head));
  }
});

for (const kind of DATABASES) {
  describe(`a store on ${kind}`, () => {
    let server;
    before(async () => {
      server = await startDatabase(kind);
    });
    after(() => server?.close());

    /** Version 1 tables with some of every kind of state. */
    async function oldTables(t) {
      const description = server.describe();
      const pool = openPool(description);
      t.after(() => pool.end());
      const entry = kind === 'postgres' ? 'postgres' : 'mysql';
      const make = createRequire(import.meta.url)(`${released}/dist/src/${entry}.js`)[
        `${entry}Store`
      ];
      const old = await fill(make(pool, { prefix: description.prefix }));
      const before = await dump(old);
      return { before, old, prefix: description.prefix, store: openStore(description, pool).store };
    }

    test('keeps all that old sites acknowledged', (t) =>
      upgradeUnderLoad(t, 20, server.describe()));

    test('opens version 1 tables whole, and keeps notes in them', async (t) => {
      const { before, store } = await oldTables(t);
      assert.equal(before.tasks.length, 453);
      assert.deepEqual(await dump(store), before);
      await using(store, async (site) => {
        const notes = { error: 'no luck' };
        await finish(site, end(await claimOne(site), { ...becomes('waiting'), notes }));
        assert.deepEqual((await claimOne(site)).notes, notes);
      });
    });

    test('keeps the failures in version 1 tables when successes follow', async (t) => {
      const { old, store } = await oldTables(t);
      const id = "l'été";
      const failures = range(60).map((n) => run(`bad${n}`, id, { status: 'failed' }));
      const version = await using(old, (site) => write(site, newJob(id, { runs: failures })));
      await using(store, async (site) => {
        await write(site, { id, version, runs: range(1500).map((n) => run(`good${n}`, id)) });
        const kept = await site.runs({ ...ALL, jobId: id });
        assert.deepEqual(kept.slice(500), failures.toReversed());
      });
    });

    test('finds the runs in version 1 tables by when they started', async (t) => {
      const { old, store } = await oldTables(t);
      const output = 'é ~ "startedAt":7,';
      const runs = range(3).map((n) =>
        run(`"startedAt":${n},`, 'timed', { startedAt: 5e12 + n, output }),
      );
      await using(old, (site) => write(site, newJob('timed', { runs })));
      const found = await using(store, (site) => site.runs({ ...ALL, since: 5e12 + 1 }));
      assert.deepEqual(found, [runs[2], runs[1]]);
    });

    test('finds by id, kind and group what version 1 kept as base64', async (t) => {
      const { old, store } = await oldTables(t);
      const names = [
        "l'été",
        '東京\\',
        'a~b~c',
        'nul\0\ud800',
        '\x1a0041',
        ...range(120).map((n) => `ü${n}`),
      ];
      const work = { kinds: ['handler:grüßen'] };
      const taskOf = (id, group) =>
        task(id, { group, kind: work.kinds[0], body: JSON.stringify(id) });
      await using(old, async (site) => {
        for (const id of names) await write(site, newJob(id, { runs: [run(id, id)] }));
        await add(site, ...names.map((id) => taskOf(id, id)));
      });
      const before = await dump(old);
      assert.deepEqual(await dump(store), before);
      await using(store, async (site) => {
        const jobs = await follow(site);
        for (const id of names) {
          assert.deepEqual(ids(await site.tasks({ ...ALL, id, group: id })), [id]);
          assert.deepEqual(ids(await site.runs({ ...ALL, id, jobId: id })), [id]);
          await write(site, { id, version: jobs.get(id).version, progress: { cursor: 1 } });
          assert.deepEqual(await add(site, task(id), taskOf(`${id}+`, id)), ['duplicate', 'added']);
        }
        const firsts = await claim(site, 1000, work);
        assert.deepEqual(ids(firsts), names);
        await complete(site, firsts);
        assert.deepEqual(
          ids(await claim(site, 1000, work)),
          names.map((id) => `${id}+`),
        );
      });
    });

    test('lets an old site that has not noticed the upgrade neither claim nor add an old key', async (t) => {
      const { old, store } = await oldTables(t);
      const unaware = await old.connect({ id: 'unaware' });
      const before = await dump(store);
      await assert.rejects(unaware.enqueue(task('été')), /upgrade_visitcron/);
      await assert.rejects(write(unaware, newJob('été')), /upgrade_visitcron/);
      await assert.rejects(unaware.handOver([], want(1)), /does not exist|doesn't exist/);
      assert.deepEqual(await dump(store), before);
    });

    if (kind === 'postgres') {
      test('closes version 1 tables to HTTP roles, and keeps a second user working', async (t) => {
        await server.query('create role anon; create role second login');
        const { before, prefix, store } = await oldTables(t);
        await server.query('grant all on all tables in schema public to anon, second');
        await dump(store);
        const rights = await server.query(
          `select has_table_privilege('anon', '${prefix}settings', 'select') as reads,
            has_function_privilege('anon', '${prefix}hand_over'::regproc, 'execute') as calls`,
        );
        assert.deepEqual(rights, [{ reads: false, calls: false }]);
        const second = await openSite(t, server.describe({ prefix, driver: { user: 'second' } }));
        assert.deepEqual(await dump(second.store), before);
        const { id, owner, attempt } = await claimOne(second.site);
        const save = { name: 'step', seq: 1, note: {}, value: '1' };
        assert.equal(await second.site.save({ of: 'task', id, owner, attempt }, [save]), true);
      });
      return;
    }

    test('finishes a migration that was cut off after its change of the table', async (t) => {
      const { before, prefix, store } = await oldTables(t);
      await server.query(
        `alter table ${prefix}tasks add column extras longblob, algorithm = instant`,
      );
      assert.deepEqual(await dump(store), before);
    });
  });
}
