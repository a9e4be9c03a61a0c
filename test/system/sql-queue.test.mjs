import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { after, before, describe, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { PermanentError } from '../../src/index.ts';
import { range } from '../../src/testing/conformance/samples.ts';
import { eventually, HOUR } from '../support/site.mjs';
import { ON_SOURCE } from '../support/source.mjs';
import { DATABASES, startDatabase } from './support/databases.mjs';
import { sqlSite } from './support/sql-site.mjs';

const LIMITED_SITE = fileURLToPath(new URL('./support/limited-site.mjs', import.meta.url));
const PACKET_BYTES = 512 * 1024;

const many = (count, handler, more) => range(count).map((args) => ({ handler, args, ...more }));

for (const kind of DATABASES) {
  describe(`the queue on ${kind}`, () => {
    let server;
    before(async () => {
      const flags = kind === 'postgres' ? [] : [`--max-allowed-packet=${PACKET_BYTES}`];
      server = await startDatabase(kind, flags);
    });
    after(() => server?.close());

    test('limits hold across processes, and through a kill -9', async (t) => {
      const site = sqlSite(t, server);
      const { cron } = await site.host({ execute: false, handlers: { rated() {}, capped() {} } });
      const limits = { rated: { rate: '5/1h' }, capped: { concurrency: 2 } };
      const rated = [];
      const ended = [];
      const running = new Map();
      let mostAtOnce = 0;
      function startProcess(now) {
        const setup = JSON.stringify({ database: site.database, limits, now });
        const child = fork(LIMITED_SITE, [setup], { execArgv: [ON_SOURCE] });
        t.after(() => child.kill('SIGKILL'));
        return child.on('message', ({ handler, id }) => {
          if (handler === 'rated') rated.push(id);
          else mostAtOnce = Math.max(mostAtOnce, running.set(id, child).size);
        });
      }
      const waiting = async (handler) => (await cron.tasks({ handler })).length;

      await cron.enqueueMany([...many(12, 'rated'), ...many(8, 'capped')]);
      startProcess(site.now);
      startProcess(site.now);
      await eventually(async () => running.size >= 2 && (await waiting('rated')) <= 7);
      const [victim] = running.values();
      for (const [id, child] of running) if (child === victim) running.delete(id);
      victim.kill('SIGKILL');
      await once(victim, 'exit');
      startProcess(site.now);
      while (ended.length < 8) {
        // Both places must come back, also those that the dead process held.
        await eventually(() => running.size >= Math.min(2, 8 - ended.length), 'a start', 60_000);
        const [[id, child]] = running;
        running.delete(id);
        ended.push(id);
        child.send(id);
      }
      assert.deepEqual([mostAtOnce, new Set(ended).size, rated.length], [2, 8, 5]);

      startProcess(site.now + 2 * HOUR);
      await eventually(async () => rated.length >= 10 && (await waiting('rated')) <= 2);
      assert.deepEqual([rated.length, new Set(rated).size, await waiting('rated')], [10, 10, 2]);
    });

    test('20,000 tasks held by a rate hold up no other, and cost an idle process no claim', async (t) => {
      const site = sqlSite(t, server);
      const ran = { mail: 0, other: 0 };
      const { cron, proxy, visit } = await site.host({
        limits: { mail: { rate: '3/1h' } },
        handlers: { mail: () => void ran.mail++, other: () => void ran.other++ },
      });
      await cron.enqueueMany([...many(20_000, 'mail'), ...many(50, 'other', { priority: 1 })]);
      await cron.runDue();
      assert.deepEqual(ran, { mail: 3, other: 50 });

      // The proxy tries this pattern on every request that it passes on.
      const queries = [];
      void proxy.loseRequest({ test: (text) => queries.push(text) < 0 });
      const claims = () => queries.filter((text) => /hand_over\(|skip locked/.test(text));
      const looks = 20;
      for (const _ of range(looks)) {
        const { length } = queries;
        site.now += 60_000;
        await eventually(async () => (await visit()) && queries.length > length);
      }
      assert.deepEqual(claims(), []);
      t.diagnostic(`${queries.length} queries in ${looks} looks`);

      await site.runAt(site.now + HOUR, cron);
      assert.equal(ran.mail, 6);
      assert.notDeepEqual(claims(), [], 'the pattern does not match a claim');
    });

    test('thousands of tasks are retried and cancelled by a filter', async (t) => {
      const site = sqlSite(t, server);
      const succeeded = new Set();
      function mail({ args, attempt }) {
        if (attempt === 1) throw new PermanentError('Refused');
        succeeded.add(args);
      }
      const { cron } = await site.host({ concurrency: 100, handlers: { mail, other() {} } });
      const later = { runAt: new Date(site.now + HOUR) };
      await cron.enqueueMany([
        ...many(2500, 'mail', { retries: 3 }),
        ...many(2000, 'other', later),
        ...many(500, 'other', { ...later, group: 'g' }),
        { handler: 'mail', id: 'kept', ...later },
      ]);
      await cron.runDue();
      assert.equal(await cron.cancelTasks({ group: 'g' }), 500);
      assert.equal(await cron.cancelTasks({ handler: 'other' }), 2000);
      assert.equal(await cron.retryTasks({ handler: 'mail' }), 2500);
      await cron.runDue();
      assert.equal(succeeded.size, 2500);
      assert.deepEqual(
        (await cron.tasks()).map(({ id }) => id),
        ['kept'],
      );
    });

    if (kind === 'postgres') return;

    test('a task over max_allowed_packet is refused, and health stays green', async (t) => {
      const site = sqlSite(t, server);
      const seen = [];
      const { cron } = await site.host({ handlers: { note: ({ args }) => void seen.push(args) } });
      const [small, huge] = ['small', 'x'.repeat(PACKET_BYTES)].map((args) => ({
        handler: 'note',
        args,
      }));
      await cron.enqueue(small);
      await cron.runDue();
      for (const add of [() => cron.enqueue(huge), () => cron.enqueueMany([small, huge])]) {
        await assert.rejects(add(), /max_allowed_packet/);
        const health = await cron.health();
        assert.equal(health.ok, true, JSON.stringify(health));
      }
      await cron.runDue();
      assert.deepEqual([seen, await cron.tasks()], [['small'], []]);
    });
  });
}
