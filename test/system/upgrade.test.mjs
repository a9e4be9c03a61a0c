// A deploy: this version opens a store that processes of version 0.1.0 are still writing to.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { after, before, describe, test } from 'node:test';
import { ALL, becomes, end, newJob, range, run } from '../../src/testing/conformance/samples.ts';
import { claimOne, finish, write } from '../../src/testing/conformance/scene.ts';
import { dump, fill, using } from '../store/support/filled-store.mjs';
import { eventually, scratchSite } from '../support/site.mjs';
import { DATABASES, openPool, openStore, startDatabase } from './support/databases.mjs';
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

    if (kind === 'postgres') return;

    test('finishes a migration that was cut off after its change of the table', async (t) => {
      const { before, prefix, store } = await oldTables(t);
      await server.query(
        `alter table ${prefix}tasks add column extras longblob, algorithm = instant`,
      );
      assert.deepEqual(await dump(store), before);
    });
  });
}
