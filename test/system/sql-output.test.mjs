import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { after, before, describe, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { checkOutputSurvives, HANG } from '../support/live-output.mjs';
import { eventually, latch } from '../support/site.mjs';
import { ON_SOURCE } from '../support/source.mjs';
import { DATABASES, startDatabase } from './support/databases.mjs';
import { sqlSite } from './support/sql-site.mjs';

const HOST = fileURLToPath(new URL('./support/writing-host.mjs', import.meta.url));

for (const kind of DATABASES) {
  describe(`output on ${kind}`, () => {
    let server;
    before(async () => {
      server = await startDatabase(kind);
    });
    after(() => server?.close());
    const savedRows = ({ database }) => server.query(`select name from ${database.prefix}saves`);

    test('that of every kind of job and task is seen as it runs, and survives a kill', async (t) => {
      const site = sqlSite(t, server);
      site.write('hang.cjs', HANG);
      const { cron } = await site.host({ execute: false, handlers: { hang() {} } });
      const { root, database, now } = site;
      const child = fork(HOST, [JSON.stringify({ root, database, now })], {
        execArgv: [ON_SOURCE],
      });
      t.after(() => child.kill('SIGKILL'));
      await checkOutputSurvives(cron, () => child.kill('SIGKILL') && once(child, 'exit'));
      await cron.cancelTasks({});
      assert.deepEqual(await savedRows(site), []);
    });

    test('a flood keeps one tail in the tables, which goes with its run', async (t) => {
      const site = sqlSite(t, server);
      const [gates, text] = [[latch(), latch(), latch()], 'ä'.repeat(100_000)];
      async function flood({ log }) {
        for (const [n, gate] of gates.entries()) await (log(text + n) ?? gate);
      }
      const { cron } = await site.host({ handlers: { flood } });
      const { cron: reader } = await site.host({ execute: false });
      const ended = cron.enqueue({ handler: 'flood', wait: true });
      let seen;
      for (const [n, gate] of gates.entries()) {
        seen = await eventually(async () =>
          (await reader.runs()).find(({ output }) => output.endsWith(n)),
        );
        assert.equal((await savedRows(site)).length, 17);
        gate.resolve();
      }
      const { output, outputOmitted } = await ended;
      assert.deepEqual([seen.output, seen.outputOmitted], [output, outputOmitted]);
      assert.deepEqual(await savedRows(site), []);
    });
  });
}
