import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { cronjobsXml, hhmm, notingJob, scratchSite, statuses } from '../support/site.mjs';

const TIDY = { classpath: 'lib/Tidy.class.php', canbedisabled: 1, execmultiple: 1 };
const MAIL = { classpath: 'lib/Mail.class.php', canbedisabled: 1 };

/** Starts the site in a folder, with the default place for its state. */
function deployer(t, site) {
  const before = process.env.XDG_STATE_HOME;
  process.env.XDG_STATE_HOME = join(site.folder, 'xdg');
  t.after(() => {
    if (before === undefined) delete process.env.XDG_STATE_HOME;
    else process.env.XDG_STATE_HOME = before;
  });
  const { run } = notingJob();
  const deploy = (folder) => {
    rmSync(join(site.root, folder), { recursive: true, force: true });
    site.write(`${folder}/cronjobs.xml`, cronjobsXml(TIDY, MAIL));
    site.write(`${folder}/package.json`, '{ "name": "shop" }');
    const handlers = { Tidy: run, Mail() {} };
    return site.start({ root: join(site.root, folder), stateDir: undefined, handlers });
  };
  return { deploy, slots: run.slots };
}

for (const [old, next] of [
  ['app', 'app'],
  ['releases/1/app', 'releases/2/app'],
]) {
  test(`toggles, cursors and history pass from ${old} to a new ${next}`, async (t) => {
    const site = scratchSite(t);
    const { deploy, slots } = deployer(t, site);
    const first = deploy(old);
    await first.disable('Mail');
    await site.runAt('13:00', first);
    await first.close();
    const cron = deploy(next);
    await site.runAt('15:00', cron);
    assert.deepEqual(slots, ['13:00', '14:00', '15:00']);
    assert.deepEqual([(await cron.job('Mail')).enabled, (await cron.runs()).length], [false, 3]);
    assert.deepEqual(site.logged, []);
  });
}

test('the state folder is private, and closed to web servers and git', async (t) => {
  const site = scratchSite(t);
  const { store } = await deployer(t, site).deploy('app').status();
  assert.ok(store.startsWith(join(site.folder, 'xdg/visitcron/app-')));
  assert.match(readFileSync(join(store, '.htaccess'), 'utf8'), /Require all denied/);
  assert.equal(readFileSync(join(store, '.gitignore'), 'utf8'), '*\n');
  if (process.platform === 'win32') return;
  for (const name of ['', ...readdirSync(store).filter((name) => name !== 'lock')]) {
    assert.equal(statSync(join(store, name)).mode & 0o077, 0, name);
  }
});

test('.visitcron in the root is used if it exists, or if there is no home to write to', async (t) => {
  const site = scratchSite(t);
  deployer(t, site);
  const storeOf = async (root) => (await site.start({ root, stateDir: undefined }).status()).store;
  mkdirSync(join(site.root, 'a/.visitcron'), { recursive: true });
  assert.equal(await storeOf(join(site.root, 'a')), join(site.root, 'a/.visitcron'));
  process.env.XDG_STATE_HOME = site.write('b/a-file', '');
  assert.equal(await storeOf(join(site.root, 'b')), join(site.root, 'b/.visitcron'));
});

test('a stateDir that holds other things is not closed to the web', async (t) => {
  const site = scratchSite(t);
  site.write('index.html', '');
  await site.start({ stateDir: '.' }).ready();
  assert.equal(existsSync(join(site.root, '.htaccess')), false);
});

test('side by side, the version loaded last wins, nothing flips, and a rollback works', async (t) => {
  const site = scratchSite(t, '10:20');
  const [yearly, hourly] = [notingJob('a', '0 12 5 1 *'), notingJob('a', '@hourly')];
  const [retired, added] = [notingJob('retired', '@hourly'), notingJob('added', '@hourly')];
  const old = site.start({ jobs: [yearly, retired] });
  await old.runDue();
  const next = site.start({ jobs: [hourly, added] });
  assert.equal(hhmm((await next.job('a')).nextRunAt), '11:00');
  for (const time of ['11:00', '12:00']) {
    await site.runAt(time, old);
    assert.equal((await old.job('a')).schedule, '@hourly');
    await next.runDue();
  }
  assert.deepEqual(yearly.run.slots, []);
  for (const { run } of [hourly, retired, added]) assert.deepEqual(run.slots, ['11:00', '12:00']);

  await next.close();
  await old.runDue();
  assert.equal((await old.job('a')).schedule, yearly.schedule);
});

test('an old process leaves the job to a new one that sleeps, and a sleeper to a newer one', async (t) => {
  const site = scratchSite(t);
  const version = (minute) => site.start({ jobs: [notingJob('a', `${minute} * * * *`)] });
  const [old, first, sleeper] = [version(1), version(2), version(2)];
  await old.runDue();
  await first.runDue();
  await first.close();
  await sleeper.runDue();
  assert.equal((await old.job('a')).schedule, '2 * * * *');
  await version(3).runDue();
  assert.equal((await sleeper.job('a')).schedule, '3 * * * *');
});

test('a cut-off file is reported with its line, loses no state and stops no other job', async (t) => {
  const site = scratchSite(t);
  const { run } = notingJob();
  const code = notingJob('code', '@hourly');
  const options = { handlers: { Tidy: run }, jobs: [code] };
  site.write('cronjobs.xml', cronjobsXml(TIDY));
  await site.start(options).ready();
  site.write('cronjobs.xml', cronjobsXml(TIDY).slice(0, -30));
  const cron = site.start(options);
  await site.runAt('14:00', cron);
  await assert.rejects(cron.ready(), /cronjobs\.xml:\d+: /);
  assert.deepEqual([code.run.slots, run.slots, site.logged.length], [['14:00'], [], 1]);
  site.write('cronjobs.xml', cronjobsXml(TIDY));
  await cron.runDue();
  assert.deepEqual(run.slots, ['13:00', '14:00']);
  assert.equal((await cron.health()).ok, true);
});

test('a missing handler is a problem and no success, and the job resumes when it appears', async (t) => {
  const site = scratchSite(t);
  site.write('cronjobs.xml', cronjobsXml(TIDY));
  const cron = site.start();
  await cron.runDue();
  await site.runAt('14:00', cron);
  const { ok, problems } = await cron.health();
  assert.deepEqual(
    [ok, problems.map(({ kind }) => kind), await cron.runs()],
    [false, ['handler'], []],
  );
  await assert.rejects(cron.runNow('Tidy'), /Tidy/);
  site.write('lib/Tidy.cjs', 'module.exports = class { execute() {} };');
  await cron.runDue();
  assert.deepEqual(await statuses(cron), ['succeeded', 'succeeded']);
});

test('a delete forgets the job, so that it comes back with no backlog or toggle', async (t) => {
  const site = scratchSite(t);
  const cron = site.start({ handlers: { Tidy() {} } });
  site.write('cronjobs.xml', cronjobsXml(TIDY));
  await cron.disable('Tidy');
  site.write(
    'cronjobs.xml',
    `<data><delete><cronjob><classpath>${TIDY.classpath}</classpath></cronjob></delete></data>`,
  );
  assert.deepEqual(await cron.jobs(), []);
  site.write('cronjobs.xml', cronjobsXml(TIDY));
  await site.runAt('15:10', cron);
  assert.deepEqual([(await cron.job('Tidy')).enabled, await cron.runs()], [true, []]);
});
