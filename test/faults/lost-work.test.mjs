// Ordinary changes to a site, after which work must be neither dropped nor done again.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { describe, test } from 'node:test';
import { spawnSite } from '../support/child.mjs';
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

test('a new zone for the site neither restarts a count nor repeats a one-off', async (t) => {
  const site = scratchSite(t);
  const jobs = [
    notingJob('counted', { every: '1h', count: 3 }),
    notingJob('finished', { every: '1h', count: 1 }),
    notingJob('once', { at: '2026-01-05T13:00' }),
  ];
  const first = site.start({ jobs });
  await first.runDue();
  await site.runAt('13:30', first);
  await first.close();
  const moved = site.start({ jobs, timezone: 'America/New_York' });
  for (const time of ['13:40', '14:30', '15:30', '19:00']) await site.runAt(time, moved);
  assert.deepEqual(
    jobs.map(({ run }) => run.slots),
    [['12:30', '13:30', '14:30'], ['12:30'], ['13:00']],
  );
});

test('the due slots that disabling a job gives up are recorded, and can be run', async (t) => {
  const site = scratchSite(t);
  const job = notingJob('a', '@hourly', { catchUp: 'all' });
  const cron = site.start({ jobs: [job] });
  await cron.ready();
  site.now = at('15:10');
  await cron.disable('a');
  await cron.disable('a');
  await cron.enable('a');
  await cron.runDue();
  const runs = (await cron.runs()).map(({ status, scheduledAt }) => [status, +scheduledAt]);
  assert.deepEqual(runs, [['skipped', at('15:00')]]);
  await cron.runNow('a', { slot: new Date(at('14:00')) });
  assert.deepEqual(job.run.slots, ['14:00']);
});

test('a job that a middleware skips again and again is reported until it runs', async (t) => {
  const site = scratchSite(t);
  const cron = site.start({ jobs: [notingJob('a', '@hourly')] });
  cron.use((_, next) => site.now >= at('16:00') && next());
  const problemsAt = async (time) => {
    await site.runAt(time, cron);
    return (await cron.health()).problems.map(({ message }) => message).join();
  };
  for (const time of ['12:30', '13:00', '14:00']) assert.equal(await problemsAt(time), '');
  assert.match(await problemsAt('15:00'), /skipped 3 times in a row, as a middleware/);
  assert.equal(await problemsAt('16:00'), '');
});

test('the claims of a killed process are overdue, and do not make the site busy', async (t) => {
  const site = scratchSite(t);
  const child = spawnSite(t, site, async ({ start, say }) => {
    const hang = ({ jobId }) => new Promise(() => say(jobId ?? 'task'));
    const jobs = [{ id: 'a', schedule: '@daily', runOnInstall: true, run: hang }];
    const cron = start({ jobs, handlers: { hang }, concurrency: 2 });
    await cron.enqueue({ handler: 'hang' });
    await cron.runDue();
  });
  await Promise.all([child.said('a'), child.said('task')]);
  await child.kill();
  site.now += 2 * HOUR;
  const { problems } = await site.start({ guest: true }).health();
  const [job, tasks] = problems.filter(({ kind }) => kind === 'overdue');
  assert.match(job.message, /^Job "a" is overdue by 2 hours. Point an uptime pinger/);
  assert.match(tasks.message, /^Tasks are overdue.* 2 hours. Point an uptime pinger/);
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

  test('keeps its toggle when formerly comes one release late', async (t) => {
    const site = scratchSite(t);
    const job = notingJob('a', '@hourly');
    await site.start({ jobs: [job] }).disable('a');
    await site.start({ jobs: [renamed(job, 'b')] }).ready();
    const late = site.start({ jobs: [renamed(job, 'b', 'a')] });
    assert.equal((await late.job('b')).enabled, false);
    await late.reset('b');
    assert.equal((await site.start({ jobs: [renamed(job, 'b', 'a')] }).job('b')).enabled, true);
  });

  test('leaves nothing to a new job that gets its old id, nor a warning', async (t) => {
    const site = scratchSite(t);
    const job = notingJob('a', '@hourly', { catchUp: 'all' });
    const first = site.start({ jobs: [job] });
    await first.ready();
    await site.runAt('19:00', first);
    await first.close();
    const second = site.start({ jobs: [renamed(job, 'b', 'a')] });
    assert.deepEqual((await second.health()).problems, []);
    await site.runAt('22:00', second);
    await second.close();
    const other = notingJob('a', '@hourly', { catchUp: 'all' });
    const third = site.start({ jobs: [renamed(job, 'b'), other] });
    await third.ready();
    await site.runAt('23:00', third);
    assert.deepEqual(other.run.slots, ['23:00']);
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

  test('still knows of the context after a script has read the store', async (t) => {
    const { site, tool } = await visited(t, { context: {} });
    await site.start().health();
    await tool.runDue();
    assert.deepEqual(await tool.runs(), []);
    assert.match((await tool.health()).problems[0].message, /overdue.*visitcron.config.js/);
  });

  test('reads the definitions that the site names, and not those that it ignores', async (t) => {
    const site = scratchSite(t);
    for (const folder of ['.', 'live']) {
      site.write(`${folder}/Bill.cjs`, `module.exports = ({ log }) => log("${folder}");`);
      site.write(`${folder}/cronjobs.xml`, cronjobsXml({ classpath: 'Bill.cjs' }));
    }
    await site.start({ definitions: 'live' }).runDue();
    const tool = site.start({ guest: true });
    await site.runAt('13:00', tool);
    assert.deepEqual(
      (await tool.runs()).map(({ output }) => output.trim()),
      ['live'],
    );
  });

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
