import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { after, before, describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { migrate } from '../../src/store/migrate.ts';
import { fileStore } from '../../src/tools.ts';
import { at, eventually, hhmm, MINUTE, notingJob, statuses } from '../support/site.mjs';
import { ON_SOURCE } from '../support/source.mjs';
import { DATABASES, startDatabase } from './support/databases.mjs';
import { sqlSite } from './support/sql-site.mjs';

const OTHER_HOST = fileURLToPath(new URL('./support/other-host.mjs', import.meta.url));

for (const kind of DATABASES) {
  describe(`several hosts on ${kind}`, { concurrency: true }, () => {
    let server;
    before(async () => {
      server = await startDatabase(kind);
    });
    after(() => server?.close());

    test('hosts whose clocks differ by minutes run each slot and task once', async (t) => {
      const site = sqlSite(t, server);
      const job = notingJob('job', '* * * * *', { catchUp: 'all' });
      const tasks = [];
      const handlers = { note: ({ args }) => void tasks.push(args) };
      const crons = [];
      for (const skew of [0, 7, -7]) {
        const now = () => site.now + skew * MINUTE;
        crons.push((await site.host({ jobs: [job], handlers, now })).cron);
        await crons.at(-1).ready();
      }
      for (let minute = 0; minute < 30; minute++) {
        site.now += MINUTE;
        await crons[minute % 3].enqueue({ handler: 'note', args: minute, group: 'g' });
        // The fast host is visited now and then, so the others have slots of their own to run.
        await Promise.all(
          crons.filter((_, n) => n !== 1 || minute % 10 === 9).map((cron) => cron.runDue()),
        );
      }
      // It may have found the job in another host's hands.
      await crons[1].runDue();
      const minutes = (count) => Array.from({ length: count }, (_, n) => n);
      assert.deepEqual(
        job.run.slots,
        minutes(37).map((n) => hhmm(at('12:31') + n * MINUTE)),
      );
      assert.deepEqual(tasks, minutes(30));
      assert.deepEqual(site.logged, []);
    });

    test('a host whose clock is minutes behind keeps its run past a lease', async (t) => {
      const site = sqlSite(t, server);
      const job = notingJob('job', '@hourly');
      const { cron, visitUntil } = await site.host({ jobs: [job] });
      await cron.ready();
      const setup = { name: 'slow', database: site.database, now: at('13:00'), skew: -10 * MINUTE };
      const child = fork(OTHER_HOST, [JSON.stringify(setup)], {
        execArgv: [ON_SOURCE],
      });
      t.after(() => child.kill('SIGKILL'));
      await eventually(async () => (await statuses(cron)).length > 0);
      site.now = at('13:10');
      const until = Date.now() + 10_000;
      await visitUntil(() => Date.now() > until);
      assert.deepEqual([job.run.slots, await statuses(cron)], [[], ['running']]);
    });

    test('an idle process under constant visits sends at most one query a second', async (t) => {
      const site = sqlSite(t, server);
      const jobs = [notingJob('job', '@yearly')];
      const { cron, proxy, visit } = await site.host({ jobs, now: Date.now });
      await cron.runDue();
      // The proxy tries this pattern on every request that it passes on.
      let queries = 0;
      void proxy.loseRequest({ test: () => ++queries < 0 });
      const began = performance.now();
      while (performance.now() - began < 11_000) await Promise.all([visit(), sleep(10)]);
      const seconds = (performance.now() - began) / 1000;
      assert.ok(queries > 0 && queries <= seconds, `${queries} queries in ${seconds} s`);
    });

    test('web processes only enqueue, and a worker elsewhere does the runs', async (t) => {
      const site = sqlSite(t, server);
      const ran = [];
      const as = (name) => {
        const run = ({ jobId, args }) => void ran.push(`${name} ${jobId ?? args}`);
        return { jobs: [{ id: 'job', schedule: '@hourly', run }], handlers: { run } };
      };
      const web = await site.host({ ...as('web'), execute: false });
      await web.cron.ready();
      site.now = at('13:00');
      await web.cron.enqueue({ handler: 'run', args: 'early' });
      await web.visit();
      await web.cron.runDue();
      assert.deepEqual(ran, []);

      const { cron } = await site.host(as('worker'));
      const working = cron.work();
      await eventually(() => ran.length === 2);
      const run = await web.cron.enqueue({ handler: 'run', args: 'awaited', wait: true });
      assert.equal(run.status, 'succeeded');
      assert.equal((await web.cron.runNow('job')).status, 'succeeded');
      await cron.close();
      await working;
      assert.deepEqual(ran.sort(), ['worker awaited', 'worker early', 'worker job', 'worker job']);
    });

    test('a file store with history is migrated, and carries on at its next slot', async (t) => {
      const site = sqlSite(t, server);
      const [job, off] = [
        notingJob('job', '@hourly', { catchUp: 'all' }),
        notingJob('off', '@hourly'),
      ];
      const tasks = [];
      const options = { jobs: [job, off], handlers: { note: ({ args }) => void tasks.push(args) } };
      const old = site.start(options);
      await old.disable('off');
      await site.runAt('14:10', old);
      await old.edit('job', { schedule: '30 * * * *' });
      await old.enqueue({ handler: 'note', args: 'later', runAt: new Date(at('15:00')) });
      const history = await old.runs();
      await old.close();

      const { cron, store } = await site.host(options);
      await migrate(fileStore(site.stateDir), store);
      await cron.runDue();
      assert.deepEqual([await cron.runs(), tasks], [history, []]);
      await site.runAt('15:30', cron);
      assert.deepEqual(job.run.slots, ['13:00', '14:00', '14:30', '15:30']);
      assert.deepEqual([off.run.slots, tasks], [[], ['later']]);
    });
  });
}
