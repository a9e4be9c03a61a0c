// What backup tools do to a state folder, and what an owner does with the copy.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { frame, SEAL } from '../../src/store/file/lines.ts';
import { latestGeneration } from '../../src/store/file/names.ts';
import { spawnSite } from '../support/child.mjs';
import { eventually, notingJob, scratchSite } from '../support/site.mjs';

const LINKED = 'cp -al state backup';
/** As `rsync -a` and zip do, it makes a file of each link. */
const UNLINKED = 'cp -a --no-preserve=links state backup';

function shop(t, queue) {
  const site = scratchSite(t);
  const ran = [];
  const handlers = { note: ({ id }) => void ran.push(id) };
  return Object.assign(site, {
    ran,
    backup: join(site.folder, 'backup'),
    sh: (command) => execFileSync('sh', ['-c', command], { cwd: site.folder }),
    open: (more) => site.start({ handlers, queue, concurrency: 1, execute: false, ...more }),
    /** Has the next reader write a new journal, as a compaction does. */
    seal() {
      const name = `journal-${latestGeneration(site.stateDir)}.log`;
      fs.appendFileSync(join(site.stateDir, name), frame('dead', SEAL));
    },
  });
}

async function add(cron, ...ids) {
  for (const id of ids) await cron.enqueue({ handler: 'note', id });
  return cron;
}

const queued = async (cron) => (await cron.tasks()).map(({ id }) => id);
const faults = async (cron) => (await cron.health()).problems.filter((p) => p.kind === 'store');

async function drain(site, stateDir = site.stateDir) {
  const cron = site.open({ stateDir, execute: true });
  await eventually(() => cron.runDue().then(async () => (await queued(cron)).length === 0));
  await cron.close();
  return site.ran.splice(0);
}

for (const writer of ['this version', '0.1.0']) {
  for (const copy of [LINKED, UNLINKED]) {
    test(`an id spilled by ${writer} is held until it runs, on both sides of ${copy}`, async (t) => {
      const site = shop(t, { sizeLimit: 1 });
      await (await add(site.open(), 'first', 'sync')).close();
      const marks = join(site.stateDir, 'pickup/.ids');
      for (const name of writer === '0.1.0' ? fs.readdirSync(marks) : []) {
        const text = fs.readFileSync(join(marks, name), 'utf8');
        fs.writeFileSync(join(marks, name), text.replace(/<!--.*-->\n$/, ''));
      }
      site.sh(copy);
      for (const stateDir of [site.stateDir, site.backup]) {
        const cron = await add(site.open({ stateDir }), 'sync');
        assert.equal((await cron.status()).tasks.spilled, 1);
        await cron.close();
        assert.deepEqual(await drain(site, stateDir), ['first', 'sync']);
        assert.deepEqual(fs.readdirSync(join(stateDir, 'pickup/.ids')), []);
        await (await add(site.open({ stateDir }), 'other', 'sync')).close();
        assert.deepEqual(await drain(site, stateDir), ['other', 'sync']);
      }
    });
  }
}

test('a mark whose file a backup has missed holds no id', async (t) => {
  const site = shop(t, { sizeLimit: 1 });
  await (await add(site.open(), 'first', 'sync')).close();
  site.sh(`${LINKED} && rm state/pickup/spilled-*`);
  await (await add(site.open(), 'sync')).close();
  assert.deepEqual(await drain(site), ['first', 'sync']);
});

for (const step of ['linkSync', 'renameSync']) {
  test(`a spill that is killed after its ${step}, and sent again, runs once`, async (t) => {
    const site = shop(t, { sizeLimit: 1 });
    await (await add(site.open(), 'first')).close();
    const spill = ({ start, fs, data }) => {
      const real = fs[data.step];
      fs[data.step] = (from, to) => {
        real(from, to);
        if (from.includes('.spilled-')) process.kill(process.pid, 'SIGKILL');
      };
      const options = { queue: { sizeLimit: 1 }, execute: false, handlers: { note() {} } };
      start(options).enqueue({ handler: 'note', id: 'sync' });
    };
    assert.equal((await spawnSite(t, site, spill, { step }).ended).signal, 'SIGKILL');
    await (await add(site.open(), 'sync')).close();
    assert.deepEqual(await drain(site), ['first', 'sync']);
  });
}

test('a hard-linked copy stays as it was made, and its use leaves the site alone', async (t) => {
  const site = shop(t);
  const live = await add(site.open(), 'before');
  site.sh(LINKED);
  await add(live, 'after');
  assert.deepEqual(await drain(site, site.backup), ['before']);
  site.sh(`rm -r backup && ${LINKED}`);
  assert.deepEqual(await drain(site, site.backup), ['before', 'after']);
  assert.deepEqual(await queued(live), ['before', 'after']);
  assert.deepEqual([await faults(live), site.logged], [[], []]);
});

test('hard-linked copies made while processes write cost no task, and raise no report', async (t) => {
  const site = shop(t);
  await add(site.open(), 'first');
  const write = async ({ start, say, data }) => {
    const cron = start({ execute: false, handlers: { note() {} } });
    for (let n = 0; n < 300; n++) {
      await cron.enqueue({ handler: 'note', id: `${data.name}${n}` });
      say(`added ${n}`);
    }
  };
  const writers = ['a', 'b', 'c'].map((name) => spawnSite(t, site, write, { name }));
  for (let n = 0; n < 300; n += 30) {
    await writers[0].said(`added ${n}`);
    // A file that vanishes under cp makes it complain, and go on.
    site.sh(`cp -al state backup-${n} 2>/dev/null; true`);
  }
  for (const { ended } of writers) assert.equal((await ended).errors, '');
  const cron = site.open();
  assert.deepEqual([(await queued(cron)).length, await faults(cron)], [901, []]);
});

const RESTORES = [
  [UNLINKED, 'cp -a backup/. state'],
  [UNLINKED, 'cp -r backup/. state'],
  [LINKED, 'cp -r backup/journal-* state'],
  [LINKED, 'mv backup/journal-* state'],
];

for (const [copy, restore] of RESTORES) {
  for (const state of ['stopped', 'running']) {
    test(`${copy}, then ${restore} while ${state}: health says how to finish`, async (t) => {
      const site = shop(t);
      let cron = await add(site.open(), 'before');
      site.sh(copy);
      site.seal();
      await add(cron, 'after');
      await eventually(() => !fs.existsSync(join(site.stateDir, 'journal-1.log')));
      if (state === 'stopped') await cron.close();
      // File times move in ticks of some milliseconds.
      site.sh(`sleep 0.02 && ${restore}`);
      if (state === 'stopped') cron = site.open();
      assert.deepEqual(await queued(cron), ['before', 'after']);
      const [{ level, file, message }, ...others] = await faults(cron);
      assert.deepEqual([level, others], ['error', []]);
      assert.match(message, /backup.*stop the site, delete every journal-\*\.log.*journal-1\.log/);
      await cron.close();
      site.sh(`rm state/journal-*.log && mv ${file} state/journal-1.log`);
      cron = site.open();
      assert.deepEqual([await queued(cron), await faults(cron)], [['before'], []]);
    });
  }
}

test('a backup with a higher number is used, and the state that it displaces is kept', async (t) => {
  const site = shop(t);
  const old = await add(site.open(), 'saved');
  site.seal();
  await queued(old);
  await old.close();
  site.sh('mv state backup');
  const cron = await add(site.open(), 'since');
  site.sh('cp backup/journal-2.log state');
  const [{ file }] = await faults(cron);
  assert.match(fs.readFileSync(file, 'utf8'), /"since"/);
  assert.deepEqual(await queued(cron), ['saved']);
});

test('a backup written into the journal of a running site is kept, and named', async (t) => {
  const site = shop(t);
  const cron = await add(site.open(), 'before');
  site.sh(UNLINKED);
  await add(cron, 'after');
  site.sh('cp -a backup/. state');
  assert.deepEqual(await queued(cron), ['before', 'after']);
  const [{ file, message }, ...others] = await faults(cron);
  assert.deepEqual(others, []);
  assert.match(message, /If it is a backup.*journal-1\.log/);
  await cron.close();
  site.sh(`rm state/journal-*.log && mv ${file} state/journal-1.log`);
  assert.deepEqual(await queued(site.open()), ['before']);
});

test('a backup that takes the place of the folder is used, even by a running site', async (t) => {
  const site = shop(t);
  const cron = await add(site.open(), 'before');
  site.sh(LINKED);
  await add(cron, 'after');
  site.sh('mv state replaced && cp -a backup state');
  assert.deepEqual([await queued(cron), await faults(cron)], [['before'], []]);
});

test('the leftovers of a compaction that was killed are deleted without a report', async (t) => {
  const site = shop(t);
  await (await add(site.open(), 'kept')).close();
  site.seal();
  const compact = ({ start, fs }) => {
    const link = fs.linkSync;
    fs.linkSync = (from, to) => {
      link(from, to);
      process.kill(process.pid, 'SIGKILL');
    };
    start().ready();
  };
  await spawnSite(t, site, compact).ended;
  const logs = () => fs.readdirSync(site.stateDir).filter((name) => /\.(log|tmp)$/.test(name));
  assert.equal(logs().length, 3);
  const cron = site.open();
  assert.deepEqual([await queued(cron), await faults(cron)], [['kept'], []]);
  await cron.close();
  assert.deepEqual(logs(), ['journal-2.log']);
});

test('a store that is deleted under a sleeping process is written back', async (t) => {
  const site = scratchSite(t);
  const options = { jobs: [notingJob('tidy', '@hourly'), notingJob('off', '@hourly')] };
  const first = site.start(options);
  await first.disable('off');
  await first.runDue();
  await first.close();
  const sleep = async ({ start, say, told, require }) => {
    const cron = start({
      jobs: ['tidy', 'off'].map((id) => ({ id, schedule: '@hourly', run() {} })),
    });
    await cron.runDue();
    say(`asleep with ${Object.keys(require.cache).length} modules`);
    await told();
    await cron.runDue();
    say(`awake with ${Object.keys(require.cache).length} modules`);
    await cron.close();
  };
  const sleeper = spawnSite(t, site, sleep);
  await sleeper.said(/^asleep/);
  fs.rmSync(site.stateDir, { recursive: true });
  sleeper.tell();
  assert.match((await sleeper.ended).errors, /written back/);
  const [asleep, awake] = sleeper.lines.map((line) => Number(/\d+/.exec(line)));
  assert.ok(asleep < awake, 'the engine was loaded only after the deletion');
  await site.runAt('13:01', site.start(options));
  assert.deepEqual(
    options.jobs.map(({ run }) => run.slots),
    [['13:00'], []],
  );
  assert.ok(fs.existsSync(join(site.stateDir, '.htaccess')));
});
