// Stores that version 0.1.0 made in its default places, opened by this one.
import assert from 'node:assert/strict';
import { readFileSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { cliSite } from '../cli/support.mjs';
import { LATER, scratchHost, taskIds } from '../identity/host.mjs';
import { buildReleased } from './support/released.mjs';

const folder = await buildReleased();
after(() => rmSync(folder, { recursive: true }));
const released = createRequire(import.meta.url)(join(folder, 'dist/src/index.js'));

async function withReleased(host, root, work) {
  const options = { root: host.path(root), timezone: 'UTC', now: () => host.now };
  const cron = released.createCron({ ...options, handlers: { mail() {} }, logger: { error() {} } });
  const result = await work(cron);
  await cron.close();
  return result;
}

const leave = (id) => (cron) => cron.enqueue({ handler: 'mail', id, runAt: LATER });
const times = async (cron) => (await cron.jobs()).map(({ schedule }) => schedule);
const filesOf = (text) => ({
  'job.cjs': `module.exports = ({ log }) => log('${text}');`,
  'show.cjs': `console.log('${text}', process.cwd())`,
  'cronjobs.xml':
    '<data><import><cronjob name="r"><classname>wcf\\mail</classname><expression type="random">@daily</expression></cronjob></import></data>',
});

for (const [first, second, name, linked] of [
  ['app', 'app', 'shop'],
  ['app', 'app', null],
  ['releases/1', 'releases/2', 'shop'],
  ['releases/1', 'releases/2', null, true],
  ['deploys/1', 'deploys/2', 'shop', true],
  ['deploys/1', 'deploys/2', null, true],
]) {
  test(`the store, times and paths of ${first}, named ${name}, pass to ${second}`, async (t) => {
    const host = scratchHost(t);
    host.deploy(first, name, filesOf('old'));
    const before = await withReleased(host, first, async (cron) => {
      const command = [process.execPath, host.path(`${first}/show.cjs`)];
      await cron.schedule({ id: 'module', module: 'job.cjs', schedule: '@yearly' });
      await cron.schedule({ id: 'command', command, capture: '>out.txt', schedule: '@yearly' });
      return times(cron);
    });
    host.deploy(second, name, filesOf('new'));
    if (linked) host.link(second);
    const cron = host.open(second);
    assert.deepEqual(await times(cron), before);
    assert.equal((await cron.runNow('module')).output, 'new');
    await cron.runNow('command');
    assert.equal(
      readFileSync(host.path(`${second}/out.txt`), 'utf8'),
      `new ${host.path(second)}\n`,
    );
    assert.deepEqual((await cron.health()).problems, []);
  });
}

test("a bundled site keeps its own store, and is offered the CLI's", async (t) => {
  const host = scratchHost(t, cliSite(t));
  host.deploy(`${host.deploy('app')}/dist`, null);
  await withReleased(host, 'app/dist', leave('site'));
  await withReleased(host, 'app', leave('cli'));
  const [task, ...others] = await host.json('queue', 'list', '--root', 'app');
  assert.deepEqual([task.id, others], ['site', []]);
  const cron = host.open('app/dist');
  await cron.takeOverStore();
  assert.deepEqual(await taskIds(cron), ['site', 'cli']);
});

test('a store that two sites shared stays with the one that made it', async (t) => {
  const host = scratchHost(t);
  await withReleased(host, host.deploy('releases/shop'), leave('shop'));
  assert.deepEqual(await host.once(host.deploy('releases/blog', 'blog'), taskIds), []);
  assert.deepEqual(await host.once('releases/shop', taskIds), ['shop']);
});

test('an upgraded staging copy leaves the store of a production site as it is', async (t) => {
  const host = scratchHost(t);
  await withReleased(host, host.deploy('production'), leave('first'));
  assert.equal((await host.problemsOf(host.deploy('copy'))).length, 1);
  assert.deepEqual(await host.problemsOf(host.deploy('staging')), []);
  await withReleased(host, 'production', leave('second'));
  assert.deepEqual(await host.problemsOf('copy'), []);
});
