import assert from 'node:assert/strict';
import { AsyncLocalStorage } from 'node:async_hooks';
import { once } from 'node:events';
import { cpSync, renameSync, symlinkSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { test } from 'node:test';
import { setImmediate } from 'node:timers/promises';
import { spawnSite } from '../support/child.mjs';
import {
  at,
  cronjobsXml,
  eventually,
  latch,
  notingJob,
  scratchSite,
  statuses,
} from '../support/site.mjs';

const HOURLY = '0 * * * *';
const project = join(import.meta.dirname, '../..');

/** Leaves the note on which the next process goes without the engine. */
async function rest(site, jobs) {
  const cron = site.start({ jobs });
  await cron.runDue();
  await cron.close();
}

/** A cron whose own files the test may take away. */
function startFromCopy(site, options) {
  const copy = join(site.folder, 'package');
  cpSync(join(project, 'dist'), copy, { recursive: true });
  symlinkSync(join(project, 'node_modules'), join(site.folder, 'node_modules'), 'junction');
  const cron = createRequire(import.meta.url)(join(copy, 'index.js')).createCron({
    root: site.root,
    stateDir: site.stateDir,
    timezone: 'UTC',
    now: () => site.now,
    logger: { error: (line) => site.logged.push(line) },
    ...options,
  });
  site.cleanups.push(() => cron.close());
  return { copy, cron };
}

for (const visited of [false, true]) {
  const when = visited ? 'after an idle visit' : 'before the first visit';
  test(`a deploy that takes the package's files away ${when} only delays jobs`, async (t) => {
    const site = scratchSite(t);
    const job = notingJob('tidy', HOURLY);
    await rest(site, [job]);
    const { copy, cron } = startFromCopy(site, { jobs: [job] });
    if (visited) await cron.gate.trigger('visit');

    renameSync(copy, `${copy}.old`);
    site.now = at('13:01');
    await cron.gate.trigger('visit');
    await cron.gate.trigger('visit');
    assert.equal(site.logged.length, 1);
    assert.match(site.logged[0], /Cannot find module/);
    assert.equal((await cron.health()).ok, false);

    renameSync(`${copy}.old`, copy);
    await cron.gate.trigger('visit');
    assert.deepEqual(job.run.slots, ['13:00']);
  });
}

test('a file and a schedule that were read while a deploy had taken the libraries away are read again', async (t) => {
  const site = scratchSite(t);
  const ran = [];
  const handlers = { Tidy: ({ jobId }) => void ran.push(jobId) };
  const { cron } = startFromCopy(site, { handlers });
  await cron.runDue();
  const schedule = { repeat: 'daily', time: '13:00' };
  await site
    .start({ handlers, execute: false })
    .schedule({ id: 'daily', handler: 'Tidy', schedule });
  site.write('cronjobs.xml', cronjobsXml({ classpath: 'lib/Tidy.class.php' }));

  const libraries = join(site.folder, 'node_modules');
  renameSync(libraries, `${libraries}.old`);
  await cron.runDue();
  assert.match(site.logged.join(), /Cannot find module/);
  renameSync(`${libraries}.old`, libraries);
  await eventually(async () => (await cron.health()).ok);
  await site.runAt('13:01', cron);
  assert.deepEqual(ran.sort(), ['Tidy', 'daily']);
});

test('a clock that gives no time is named, and leaves the state alone', async (t) => {
  const site = scratchSite(t);
  const job = notingJob('tidy', HOURLY, { catchUp: 'all' });
  let now;
  const cron = site.start({ jobs: [job], now: () => now });
  await cron.gate.trigger('visit');
  assert.match(site.logged.join(), /"now" must give milliseconds/);
  await assert.rejects(cron.ready(), /"now" must give milliseconds/);
  now = at('12:30');
  assert.deepEqual((await cron.job('tidy')).nextRunAt, new Date(at('13:00')));
});

test('a clock that gives Dates works as one that gives milliseconds', async (t) => {
  const site = scratchSite(t);
  const job = notingJob('tidy', HOURLY);
  const cron = site.start({ jobs: [job], now: () => new Date(site.now) });
  await cron.runDue();
  await site.runAt('13:01', cron);
  assert.deepEqual([job.run.slots, site.logged], [['13:00'], []]);
  cron.gate.admits();
  assert.equal(cron.gate.admits(), false);
});

test('a logger that rejects, and a listener that throws what has no text, stop nothing', async (t) => {
  const site = scratchSite(t);
  const run = () => Promise.reject(new Error('No'));
  const cron = site.start({
    jobs: [{ id: 'tidy', schedule: HOURLY, catchUp: 'all', run }],
    logger: { error: () => Promise.reject(new Error('The log is down')) },
  });
  cron.on('failed', () => {
    throw Object.create(null);
  });
  cron.on('run', () => Promise.reject(Object.create(null)));
  await cron.ready();
  await site.runAt('14:01', cron);
  await setImmediate();
  assert.deepEqual(await statuses(cron), ['failed', 'failed']);
});

test('a run sees neither what the run before it entered nor the context of its canceller', async (t) => {
  const site = scratchSite(t);
  const storage = new AsyncLocalStorage();
  const seen = [];
  const started = latch();
  const enter = () => {
    seen.push(storage.getStore());
    storage.enterWith('an earlier run');
  };
  const wait = ({ signal }) => {
    signal.addEventListener('abort', () => seen.push(storage.getStore()));
    started.resolve();
    return once(signal, 'abort');
  };
  const cron = site.start({
    jobs: [
      { id: 'enter', schedule: HOURLY, catchUp: 'all', run: enter },
      { id: 'wait', schedule: '@yearly', run: wait },
    ],
    handlers: { enter },
    concurrency: 1,
  });
  await cron.ready();
  await site.runAt('15:01', cron);
  await Promise.all([1, 2, 3].map(() => cron.enqueue({ handler: 'enter' })));
  await cron.runDue();
  const waited = cron.runNow('wait');
  await started;
  await storage.run('a visitor', () => cron.cancelRun('wait'));
  await waited;
  assert.deepEqual(seen, Array(7).fill(undefined));
});

test('a run does not see the visitor in whose request the package was first loaded', async (t) => {
  const child = spawnSite(t, scratchSite(t), async ({ start, say, require }) => {
    const storage = new (require('node:async_hooks').AsyncLocalStorage)();
    const look = () => say(`the run sees ${storage.getStore()}`);
    await storage.run('a visitor', async () => {
      await start({ handlers: { look } }).enqueue({ handler: 'look', wait: true });
      say(`the request sees ${storage.getStore()}`);
    });
  });
  await child.ended;
  assert.deepEqual(child.lines, ['the run sees undefined', 'the request sees a visitor']);
});
