// Ordinary changes to a site, after which work must be neither dropped nor done again.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { describe, test } from 'node:test';
import {
  at,
  cronjobsXml,
  DAY,
  HOUR,
  latch,
  notingJob,
  scratchSite,
  statuses,
} from '../support/site.mjs';

describe('a slot that is due when the schedule changes', () => {
  const CHANGES = {
    'a deploy': (site, job) => site.start({ jobs: [{ ...job, schedule: '30 * * * *' }] }),
    'a new zone': (site, job) => site.start({ jobs: [job], timezone: 'Asia/Kolkata' }),
    'an edit': async (site, job) => {
      const cron = site.start({ jobs: [job] });
      await cron.edit('a', { schedule: '20 * * * *' });
      await cron.edit('a', { schedule: '30 * * * *' });
      return cron;
    },
  };
  for (const [name, change] of Object.entries(CHANGES)) {
    for (const [catchUp, status] of Object.entries({ once: 'succeeded', skip: 'skipped' })) {
      test(`by ${name} is ${status} with ${catchUp}`, async (t) => {
        const site = scratchSite(t, '12:40');
        const job = notingJob('a', '0 * * * *', { catchUp });
        await site.start({ jobs: [job] }).ready();
        site.now = at('13:10');
        const cron = await change(site, job);
        await cron.runDue();
        await site.runAt('13:30', cron);
        assert.deepEqual(await statuses(cron), [status, 'succeeded']);
        assert.equal(job.run.slots.at(-1), '13:30');
      });
    }
  }
});

describe('a job that schedule() is given at every start', () => {
  const SCHEDULES = {
    'a one-off': [{ at: '2026-01-05T13:00' }, 1],
    'a one-off that has passed': [{ at: '2026-01-05T09:00' }, 1],
    'a counted interval': [{ every: '1h', count: 2 }, 2],
  };
  for (const [name, [schedule, count]] of Object.entries(SCHEDULES)) {
    test(`runs as often as it says, and leaves the list: ${name}`, async (t) => {
      const site = scratchSite(t);
      const mail = t.mock.fn();
      for (let start = 0; start < 5; start++, site.now += HOUR) {
        const cron = site.start({ handlers: { mail } });
        await cron.schedule({ id: 'launch', handler: 'mail', schedule });
        await cron.runDue();
        await cron.close();
      }
      assert.deepEqual([mail.mock.callCount(), await site.start().jobs()], [count, []]);
    });
  }

  test('runs again with another time, with none, or once it has been removed', async (t) => {
    const mail = t.mock.fn();
    const cron = scratchSite(t).start({ handlers: { mail } });
    const run = async (schedule) => {
      await cron.schedule({ id: 'a', handler: 'mail', schedule });
      await cron.runDue();
      return mail.mock.callCount();
    };
    assert.equal(await run({ at: '2026-01-05T09:00' }), 1);
    assert.equal(await run({ at: '2026-01-05T10:00' }), 2);
    await cron.remove('a');
    assert.equal(await run({ at: '2026-01-05T10:00' }), 3);
    assert.equal(await run(), 4);
  });

  test('is remembered through thousands of other one-offs, of which the store keeps few', async (t) => {
    const site = scratchSite(t);
    const mail = t.mock.fn();
    const cron = site.start({ handlers: { mail, other() {} } });
    const schedule = { at: '2026-01-05T09:00' };
    const launch = () => cron.schedule({ id: 'launch', handler: 'mail', schedule });
    await launch();
    await cron.runDue();
    await launch();
    site.now++;
    const order = (_, n) => cron.schedule({ id: `order${n}`, handler: 'other', schedule });
    await Promise.all(Array.from({ length: 1500 }, order));
    await cron.runDue();
    await launch();
    await cron.runDue();
    assert.equal(mail.mock.callCount(), 1);
    const forgotten = await Promise.allSettled(
      Array.from({ length: 1500 }, (_, n) => cron.remove(`order${n}`)),
    );
    assert.equal(forgotten.filter(({ status }) => status === 'fulfilled').length, 1000);
  });

  test('stays, and is reported, if its only run fails', async (t) => {
    const cron = scratchSite(t).start({ handlers: { mail: () => assert.fail('no server') } });
    await cron.schedule({ id: 'a', handler: 'mail' });
    await cron.runDue();
    assert.match((await cron.health()).problems[0].message, /"a" failed.*no server/);
    await cron.dismissFailed('a');
    assert.deepEqual([await cron.jobs(), (await cron.health()).ok], [[], true]);
  });
});

describe('a renamed job', () => {
  const renamed = (job, id, formerly) => ({ ...job, id, formerly });

  test('keeps its toggle and its edits, through two renames', async (t) => {
    const site = scratchSite(t);
    const job = notingJob('a', '@hourly');
    const first = site.start({ jobs: [job] });
    await first.disable('a');
    await first.edit('a', { retries: 4 });
    await first.close();
    const second = site.start({ jobs: [renamed(job, 'b', 'a')] });
    await second.ready();
    await second.close();
    const third = site.start({ jobs: [renamed(job, 'c', ['a'])] });
    await site.runAt('15:00', third);
    const listed = (await third.jobs()).map(({ id, enabled, retries }) => [id, enabled, retries]);
    assert.deepEqual([listed, job.run.slots], [[['c', false, 4]], []]);
  });

  test('runs its owed slots once, beside a process that has the old name, and after a rollback', async (t) => {
    const site = scratchSite(t);
    const job = notingJob('a', '@hourly', { catchUp: 'all' });
    const old = site.start({ jobs: [job] });
    await old.ready();
    const next = site.start({ jobs: [renamed(job, 'b', 'a')] });
    site.now = at('14:00');
    await next.ready();
    await old.runDue();
    assert.deepEqual(job.run.slots, []);
    await next.runDue();
    const back = site.start({ jobs: [job] });
    await site.runAt('15:00', back);
    await next.runDue();
    await site.runAt('16:00', back);
    assert.deepEqual(job.run.slots, ['13:00', '14:00', '15:00', '16:00']);
  });

  test('waits for a run that is open under its old name', async (t) => {
    const site = scratchSite(t);
    const end = latch();
    const job = notingJob('a', '@hourly', { catchUp: 'all' });
    const old = site.start({ jobs: [{ ...job, run: () => end }] });
    await old.ready();
    await Promise.all([once(old, 'running'), void site.runAt('14:00', old)]);
    const next = site.start({ jobs: [renamed(job, 'b', 'a')] });
    await next.runDue();
    assert.deepEqual(job.run.slots, []);
    end.resolve();
    await old.runDue();
    await next.runDue();
    assert.deepEqual(job.run.slots, ['14:00']);
  });
});

describe('a tool with no config', () => {
  /** The site has been visited, and two slots of a module job are due. */
  async function visited(t, options, prepare = () => {}) {
    const site = scratchSite(t);
    site.write('Bill.cjs', 'module.exports = ({ log }) => log("module");');
    site.write('cronjobs.xml', cronjobsXml({ classpath: 'Bill.cjs', execmultiple: 1 }));
    const cron = site.start(options);
    prepare(cron);
    await cron.runDue();
    site.now += 2 * HOUR;
    return { site, cron, tool: site.start({ guest: true }) };
  }

  const SITES = {
    context: [{ context: {} }],
    handler: [{ handlers: { Bill() {} } }],
    use: [{}, (cron) => cron.use((_, next) => next())],
  };
  for (const [needs, given] of Object.entries(SITES)) {
    test(`leaves a job to a site that has a ${needs}, and says so`, async (t) => {
      const { cron, tool } = await visited(t, ...given);
      await tool.runDue();
      assert.deepEqual(await tool.runs(), []);
      assert.match((await tool.job('Bill')).problem, new RegExp(`Only the site.*${needs}`));
      await assert.rejects(tool.runNow('Bill'), /Only the site can run job "Bill"/);
      await cron.runDue();
      assert.deepEqual(await statuses(cron), ['succeeded', 'succeeded']);
    });

    test(`learns of a new ${needs} from a visit with nothing due`, async (t) => {
      const [options, prepare] = given;
      const { site, cron, tool } = await visited(t, {});
      await cron.runDue();
      await cron.close();
      const deployed = site.start(options);
      prepare?.(deployed);
      await deployed.runDue();
      assert.match((await tool.job('Bill')).problem, /Only the site/);
    });
  }

  test('leaves module tasks to a site with a context, and runs its commands', async (t) => {
    const { site, cron, tool } = await visited(t, { context: {}, execute: false });
    await cron.enqueue({ module: 'Bill.cjs' });
    await cron.enqueue({ command: [process.execPath, '-v'] });
    await site.start({ execute: false }).ready();
    await tool.runDue();
    assert.deepEqual(
      (await tool.tasks()).map(({ action }) => action.type),
      ['module'],
    );
  });

  test('runs the modules of a site that gives them nothing', async (t) => {
    const { site, tool } = await visited(t, {});
    await site.runAt(site.now + DAY, tool);
    assert.equal((await statuses(tool)).length, 26);
  });
});
