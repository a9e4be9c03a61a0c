import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { after, before, describe, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { at, eventually, latch, notingJob, statuses } from '../support/site.mjs';
import { ON_SOURCE } from '../support/source.mjs';
import { DATABASES, startDatabase } from './support/databases.mjs';
import { sqlSite } from './support/sql-site.mjs';

const OTHER_HOST = fileURLToPath(new URL('./support/other-host.mjs', import.meta.url));
/** Requests that commit a write. On PostgreSQL, some do so without saying it. */
const COMMITS = /\bcommit\b|hand_over\(|update \S+_jobs set version/;
const succeeded = (cron, count) => async () =>
  (await cron.runs({ status: 'succeeded', limit: 1000 }).catch(() => [])).length === count;

for (const kind of DATABASES) {
  describe(`the engine through faults of ${kind}`, () => {
    let server;
    before(async () => {
      server = await startDatabase(kind);
    });
    after(() => server?.close());

    test('the database crashes mid-run: visitors are served, nothing starts, work resumes', async (t) => {
      const site = sqlSite(t, server);
      const started = [];
      const down = latch();
      const run = ({ jobId, scheduledAt, args }) => {
        started.push(jobId ? scheduledAt.getUTCHours() : args);
        return down;
      };
      const jobs = [{ id: 'job', schedule: '@hourly', catchUp: 'all', run }];
      const { cron, visit, visitUntil } = await site.host({ jobs, handlers: { run } });
      await cron.ready();
      for (const args of ['a', 'b']) await cron.enqueue({ handler: 'run', group: 'g', args });
      site.now = at('15:00');
      await visitUntil(() => started.length === 2);

      await server.stop({ crash: true });
      try {
        down.resolve();
        await assert.rejects(cron.enqueue({ handler: 'run', args: 'refused' }));
        for (let visits = 0; visits < 20; visits++) assert.equal(await visit(), 'page');
        await cron.runDue();
        assert.equal((await cron.health()).ok, false);
        assert.deepEqual(started.toSorted(), [13, 'a']);
      } finally {
        await server.start();
      }
      await visitUntil(() => started.length === 5);
      await eventually(succeeded(cron, 5));
      assert.deepEqual(started.toSorted(), [13, 14, 15, 'a', 'b']);
      assert.equal((await cron.health()).ok, true);
    });

    test('a site that starts while the database is down serves visitors, then catches up', async (t) => {
      const site = sqlSite(t, server);
      const job = notingJob('job', '@hourly', { catchUp: 'all' });
      const earlier = await site.host({ jobs: [job] });
      await earlier.cron.ready();
      await earlier.cron.close();
      site.now = at('14:00');
      await server.stop();
      const { cron, visitUntil } = await site.host({ jobs: [job] });
      try {
        await visitUntil(() => site.logged.length > 0);
        await cron.runDue();
        assert.match(site.logged.join('\n'), /^visitcron: .*The store cannot be used[^\n]*$/);
        assert.deepEqual(job.run.slots, []);
      } finally {
        await server.start();
      }
      await visitUntil(() => job.run.slots.length === 2);
      assert.deepEqual(job.run.slots, ['13:00', '14:00']);
    });

    test('connections that drop in the middle of a backlog cost no slot and repeat none', async (t) => {
      const site = sqlSite(t, server);
      const slots = [];
      const run = ({ scheduledAt }) => {
        // Some drops meet the write of this run's end, and some an idle connection.
        if (slots.push(scheduledAt.getTime()) % 20 === 0)
          setTimeout(host.proxy.drop, slots.length / 20);
      };
      const host = await site.host({
        jobs: [{ id: 'job', schedule: '* * * * *', catchUp: 'all', run }],
      });
      await host.cron.ready();
      site.now = at('14:00');
      await host.visitUntil(() => slots.length >= 90);
      await eventually(succeeded(host.cron, 90));
      assert.deepEqual(
        slots,
        Array.from({ length: 90 }, (_, n) => at('12:31') + n * 60_000),
      );
    });

    for (const lost of ['claim', 'end']) {
      test(`a slot runs once though the reply to its ${lost} is lost`, async (t) => {
        const site = sqlSite(t, server);
        let runs = 0;
        let losing;
        const run = () => {
          runs++;
          if (lost === 'end') losing = proxy.loseReply(COMMITS);
        };
        const jobs = [{ id: 'job', schedule: '@hourly', retryInterrupted: false, run }];
        const { cron, proxy, visitUntil } = await site.host({ jobs });
        await cron.ready();
        if (lost === 'claim') losing = proxy.loseReply(COMMITS);
        await site.runAt('13:00', cron);
        await losing;
        assert.equal(runs, lost === 'claim' ? 0 : 1);
        await visitUntil(() => runs > 0);
        await cron.runDue();
        assert.deepEqual([runs, await statuses(cron)], [1, ['succeeded']]);
      });

      test(`a task runs once though the reply to its ${lost} is lost`, async (t) => {
        const site = sqlSite(t, server);
        let runs = 0;
        let losing;
        const run = () => {
          runs++;
          if (lost === 'end') losing = proxy.loseReply(COMMITS);
        };
        const web = await site.host({ execute: false });
        const { cron, proxy, visitUntil } = await site.host({ handlers: { run } });
        await web.cron.enqueue({ handler: 'run', retryInterrupted: false });
        await cron.ready();
        if (lost === 'claim') losing = proxy.loseReply(COMMITS);
        await cron.runDue();
        await losing;
        await visitUntil(() => runs > 0);
        await cron.runDue();
        assert.deepEqual([runs, await statuses(cron)], [1, ['succeeded']]);
        assert.deepEqual(await cron.tasks(), []);
      });
    }

    test('an enqueue whose reply is lost rejects, and its id makes repeating it safe', async (t) => {
      const site = sqlSite(t, server);
      const { cron, proxy } = await site.host({ execute: false });
      await cron.ready();
      const losing = proxy.loseReply(COMMITS);
      await assert.rejects(cron.enqueue({ handler: 'run', id: 'mail' }));
      await losing;
      assert.equal((await cron.tasks()).length, 1);
      assert.deepEqual(await cron.enqueue({ handler: 'run', id: 'mail' }), {
        id: 'mail',
        added: false,
      });
      const worker = await site.host({ handlers: { run() {} } });
      await worker.cron.runDue();
      assert.deepEqual(await statuses(cron), ['succeeded']);
    });

    describe('leases', { concurrency: true }, () => {
      test('a frozen host is taken over within 10 s, aborted when it wakes, and ignored', async (t) => {
        const site = sqlSite(t, server);
        const run = ({ log }) => log('rescuer');
        const jobs = [{ id: 'job', schedule: '@hourly', run }];
        const web = await site.host({ jobs, execute: false });
        await web.cron.ready();
        await web.cron.enqueue({ handler: 'task' });
        site.now = at('13:00');
        const setup = { name: 'frozen', database: site.database, now: site.now };
        const child = fork(OTHER_HOST, [JSON.stringify(setup)], {
          execArgv: [ON_SOURCE],
        });
        t.after(() => child.kill('SIGKILL'));
        const said = [];
        child.on('message', (message) => said.push(message));
        await eventually(() => said.length === 2);

        const { cron, visitUntil } = await site.host({ jobs, handlers: { task: run } });
        await cron.runDue();
        assert.deepEqual(await statuses(web.cron, { status: 'succeeded' }), []);
        let rescued = 0;
        cron.on('succeeded', () => rescued++);
        child.kill('SIGSTOP');
        const frozenAt = performance.now();
        await visitUntil(() => rescued === 2);
        assert.ok(performance.now() - frozenAt < 10_000);

        const history = await cron.runs();
        assert.deepEqual(
          history.map(({ attempt, status, output }) => `${attempt} ${status} ${output}`).sort(),
          ['1 interrupted ', '1 interrupted ', '2 succeeded rescuer', '2 succeeded rescuer'],
        );
        child.kill('SIGCONT');
        await once(child, 'close');
        assert.equal(said.filter(({ aborted }) => aborted).length, 2);
        assert.deepEqual(await cron.runs(), history);
      });

      test('a host that is cut off serves visitors, and stops its run before its lease ends', async (t) => {
        const site = sqlSite(t, server);
        const events = [];
        const run = async ({ attempt, signal }) => {
          events.push(`start ${attempt}`);
          if (attempt === 1) events.push((await once(signal, 'abort')) && 'abort 1');
        };
        const jobs = [{ id: 'job', schedule: '@hourly', run }];
        const { cron, proxy, visitUntil } = await site.host({ jobs });
        const witness = await (await site.host()).store.connect({ id: 'witness' });
        await cron.ready();
        site.now = at('13:00');
        await visitUntil(() => events.length === 1);
        proxy.silence();
        await visitUntil(() => events.length === 2);
        const holder = (await witness.members()).find(({ id }) => id !== 'witness');
        assert.equal(holder.expired, false);
        proxy.silence(false);
        proxy.drop();
        await visitUntil(() => events.length === 3);
        await eventually(succeeded(cron, 1));
        assert.deepEqual(events, ['start 1', 'abort 1', 'start 2']);
      });
    });
  });
}
