import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { after, before, describe, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { fileStore, migrate } from '../../src/tools.ts';
import { at, eventually, latch, statuses } from '../support/site.mjs';
import { ON_SOURCE } from '../support/source.mjs';
import { DATABASES, startDatabase } from './support/databases.mjs';
import { ROWS, rowsOptions } from './support/rows.mjs';
import { sqlSite } from './support/sql-site.mjs';

const STEPPING_HOST = fileURLToPath(new URL('./support/stepping-host.mjs', import.meta.url));
const EVERY_PIECE = ['prepare', 1, 2, 3, 4, 5, 6, 'report'];
const FIRST_RESULT = JSON.stringify({ attempt: 1, text: "ä'\\\0😀" });

/** A site on a new store, on which `rows` is run once, as a job or as a task. */
function rowsSite(t, server, hasJob) {
  const site = sqlSite(t, server);
  /** The pieces of work that this process has done. */
  const done = [];
  const options = (onPiece) => rowsOptions(hasJob, (piece) => done.push(piece) && onPiece?.(piece));
  const savedRows = async () => {
    const rows = await server.query(`select * from ${site.database.prefix}saves order by seq`);
    return rows.map(({ name, value }) => `${name} ${value}`);
  };

  async function makeDue(cron) {
    await cron.ready();
    site.now = at('13:00');
    if (!hasJob) await cron.enqueue({ handler: 'rows', id: 'rows', retries: 0 });
  }

  /** Has another host begin the run, and resolves once that has done `stopAt`. */
  async function beginElsewhere(stopAt, { freezes } = {}) {
    const { cron: web } = await site.host({ ...options(), execute: false });
    await makeDue(web);
    const setup = {
      name: 'other',
      database: site.database,
      now: site.now,
      stopAt,
      freezes,
      hasJob,
    };
    const child = fork(STEPPING_HOST, [JSON.stringify(setup)], { execArgv: [ON_SOURCE] });
    t.after(() => child.kill('SIGKILL'));
    const pieces = [];
    child.on('message', (piece) => pieces.push(piece));
    const ended = once(child, 'close');
    await eventually(() => pieces.includes(stopAt), 'the other host', 90_000);
    return { web, child, pieces, ended };
  }

  /** Ends the run's sleep, and checks what it has left in history and in the table of saves. */
  async function assertEnds({ cron, visitUntil }, earlierStatuses) {
    await visitUntil(async () => (await statuses(cron)).at(-1) === 'suspended');
    assert.equal((await savedRows()).length, 3);
    await site.runAt('13:10', cron);
    await visitUntil(async () => (await statuses(cron)).at(-1) === 'succeeded');
    assert.deepEqual(await statuses(cron), [...earlierStatuses, 'suspended', 'succeeded']);
    assert.equal((await cron.runs())[0].output, FIRST_RESULT);
    assert.deepEqual(await savedRows(), []);
  }

  return Object.assign(site, { done, options, savedRows, makeDue, beginElsewhere, assertEnds });
}

for (const kind of DATABASES) {
  describe(`steps on ${kind}`, () => {
    let server;
    before(async () => {
      server = await startDatabase(kind);
    });
    after(() => server?.close());

    function asJobAndTask(name, check) {
      for (const hasJob of [true, false]) {
        test(`${hasJob ? 'job' : 'task'}: ${name}`, (t) =>
          check(rowsSite(t, server, hasJob), hasJob));
      }
    }

    describe('while the server is up', { concurrency: true }, () => {
      asJobAndTask('kill -9 repeats only the work since the last save', async (site) => {
        const { child, pieces, ended } = await site.beginElsewhere(4);
        child.kill('SIGKILL');
        await ended;
        await site.assertEnds(await site.host(site.options()), ['interrupted']);
        assert.deepEqual(pieces, ['prepare', 1, 2, 3, 4]);
        assert.deepEqual(site.done, [3, 4, 5, 6, 'report']);
      });

      asJobAndTask('a sleep ends on another host, and not early', async (site) => {
        const { child, pieces, ended } = await site.beginElsewhere(ROWS);
        child.send('go on');
        await ended;
        const host = await site.host(site.options());
        await site.runAt(at('13:10') - 1, host.cron);
        assert.deepEqual(site.done, []);
        await site.assertEnds(host, []);
        assert.deepEqual([pieces, site.done], [EVERY_PIECE.slice(0, -1), ['report']]);
      });

      asJobAndTask('a frozen host that wakes after a takeover saves nothing', async (site) => {
        const { child, pieces, ended } = await site.beginElsewhere(2, { freezes: true });
        const goOn = latch();
        const host = await site.host(site.options((piece) => piece === 5 && goOn));
        await host.visitUntil(() => site.done.includes(5));
        const saved = await site.savedRows();
        assert.equal(saved.at(-1), 'rows 4');
        child.kill('SIGCONT');
        await ended;
        assert.deepEqual([pieces, await site.savedRows()], [['prepare', 1, 2], saved]);
        goOn.resolve();
        await site.assertEnds(host, ['interrupted']);
        assert.deepEqual(site.done, EVERY_PIECE.slice(1));
      });

      asJobAndTask('another process sees the steps and progress of a run', async (site) => {
        const { web } = await site.beginElsewhere(4);
        // Row 3 is in no save, so it can only have come with the other host's lease.
        const run = await eventually(async () =>
          (await web.runs()).find(({ progress }) => progress?.done === 3),
        );
        assert.deepEqual([run.status, run.progress], ['running', { done: 3, total: ROWS }]);
        const steps = [
          { name: 'prepare', state: 'done' },
          { name: 'rows', state: 'begun' },
        ];
        assert.deepEqual([run.steps, run.stepsDone], [steps, 1]);
      });

      asJobAndTask('a save whose reply is lost repeats no work', async (site) => {
        let losing;
        const loseReply = (piece) => {
          if (piece === 4) losing = host.proxy.loseReply(/_saves?\b/);
        };
        const host = await site.host(site.options(loseReply));
        await site.makeDue(host.cron);
        await host.visitUntil(() => site.done.includes(4));
        await losing;
        await site.assertEnds(host, []);
        assert.deepEqual(site.done, EVERY_PIECE);
      });

      asJobAndTask('a run that is cancelled in its sleep leaves no saves', async (site, hasJob) => {
        const { cron } = await site.host(site.options());
        await site.makeDue(cron);
        await cron.runDue();
        assert.equal((await site.savedRows()).length, 3);
        await (hasJob ? cron.cancelRun('rows') : cron.cancelTask('rows'));
        assert.deepEqual(await site.savedRows(), []);
        await site.runAt('13:10', cron);
        assert.deepEqual(site.done, EVERY_PIECE.slice(0, -1));
      });

      asJobAndTask('a run that was suspended on files goes on after a migration', async (site) => {
        const old = site.start(site.options((piece) => piece === 3 && void old.close()));
        await site.makeDue(old);
        await old.runDue();
        await old.close();
        assert.deepEqual(site.done, ['prepare', 1, 2, 3, 4]);
        const host = await site.host(site.options());
        await migrate(fileStore(site.stateDir), host.store);
        await host.cron.runDue();
        await site.assertEnds(host, ['suspended']);
        assert.deepEqual(site.done, EVERY_PIECE);
      });
    });

    asJobAndTask('a save waits out a crash of the server, in the same attempt', async (site) => {
      const crashed = latch();
      const host = await site.host(site.options((piece) => piece === 4 && crashed));
      await site.makeDue(host.cron);
      await host.visitUntil(() => site.done.includes(4));
      await server.stop({ crash: true });
      try {
        crashed.resolve();
        await eventually(() => site.logged.length > 0);
        assert.equal((await host.cron.health()).ok, false);
        assert.deepEqual(site.done, ['prepare', 1, 2, 3, 4]);
      } finally {
        await server.start();
      }
      await site.assertEnds(host, []);
      assert.deepEqual(site.done, EVERY_PIECE);
    });
  });
}
