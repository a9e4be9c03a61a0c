import assert from 'node:assert/strict';
import { chmodSync, cpSync } from 'node:fs';
import { test } from 'node:test';
import { checkDefinitions } from '../../src/tools.ts';
import { cliSite } from '../cli/support.mjs';
import { cronjobsXml } from '../support/site.mjs';
import { scratchHost, taskIds } from './host.mjs';

const says = (text) => `module.exports = ({ log }) => log('${text}');`;
const XML = cronjobsXml({ classpath: 'Tidy.cjs' });
const PROJECT = { 'cronjobs.xml': XML, 'Tidy.cjs': says('source') };

for (const [output, name] of [
  ['dist', null],
  ['dist', 'shop'],
  ['build/server/chunks', null],
  ['.next/standalone', 'shop'],
  ['.output/server', 'shop-prod'],
]) {
  test(`a site in ${output}, named ${name} there, has its project's jobs and store`, async (t) => {
    const host = scratchHost(t);
    const built = host.deploy(`${host.deploy('app', 'shop', PROJECT)}/${output}`, name);
    assert.equal((await host.once(built, (cron) => cron.runNow('Tidy'))).output, 'source');
    for (const options of [{}, { stateDir: 'state' }]) {
      assert.equal(await host.storeOf(built, options), await host.storeOf('app', options));
    }
    assert.deepEqual(await host.problemsOf(built), []);
    assert.equal((await checkDefinitions({}, { root: host.path(built) })).jobs.length, 1);
  });
}

test('the CLI finds the store of a bundled site, from the project and from its output', async (t) => {
  const host = scratchHost(t, cliSite(t));
  await host.leaveTask(host.deploy(`${host.deploy('app', 'shop', PROJECT)}/dist`, null));
  for (const folder of ['app', 'app/dist']) {
    const [task] = await host.json('queue', 'list', '--root', folder);
    assert.equal(task.id, 'left');
  }
});

test('what only the build output has is still taken from there', async (t) => {
  const host = scratchHost(t);
  host.deploy('app', 'shop', { 'dist/Tidy.cjs': says('built'), 'dist/say.cjs': 'console.log(1)' });
  const jobs = [{ id: 'code', schedule: '@daily', module: 'Tidy.cjs' }];
  const cron = host.open('app/dist', { jobs });
  assert.equal((await cron.runNow('code')).output, 'built');
  assert.equal((await cron.enqueue({ module: 'Tidy.cjs', wait: true })).output, 'built');
  const run = await cron.enqueue({ command: [process.execPath, 'say.cjs'], wait: true });
  assert.equal(run.status, 'succeeded');

  for (const folder of ['app', 'app/dist']) host.write(`${folder}/cronjobs.xml`, XML);
  const copied = host.open('app/dist');
  assert.equal((await copied.runNow('Tidy')).output, 'built');
  assert.deepEqual((await copied.health()).problems, []);
  assert.equal((await copied.status()).store, await host.storeOf('app'));
});

for (const [first, second, linked = second] of [
  ['deploys/1', 'deploys/2'],
  ['v/3f9a1c2', 'v/b07e44d'],
  ['apple', 'pear'],
  ['a/deep/one', 'b/other'],
  ['releases/1', 'releases/2'],
  ['deploys/1/web', 'deploys/2/web'],
  ['deploys/1', 'deploys/2/dist', 'deploys/2'],
]) {
  for (const name of ['shop', null]) {
    if (name === null && linked !== second) continue;
    test(`a site named ${name} keeps its store as "current" moves to ${second}`, async (t) => {
      const host = scratchHost(t);
      host.link(host.deploy(first, name));
      await host.leaveTask(first);
      host.link(host.deploy(linked, name));
      host.remove(first);
      assert.deepEqual(await host.once(host.deploy(second, name), taskIds), ['left']);
      assert.deepEqual(await host.once('current', taskIds), ['left']);
    });
  }
}

test('a release has the store before the link comes, before it moves and after it has left', async (t) => {
  const host = scratchHost(t);
  await host.leaveTask(host.deploy('slots/blue'));
  host.link('slots/blue');
  assert.deepEqual(await host.once(host.deploy('slots/green'), taskIds), ['left']);
  host.link('slots/green');
  assert.deepEqual(await host.once('slots/blue', taskIds), ['left']);
  host.remove('current');
  assert.deepEqual(await host.once('slots/green', taskIds), ['left']);
});

test('a link of any name keeps the store if root names that link', async (t) => {
  const host = scratchHost(t);
  host.link(host.deploy('apple'), 'www/live');
  await host.leaveTask('www/live');
  host.link(host.deploy('pear'), 'www/live');
  assert.deepEqual(await host.once('www/live', taskIds), ['left']);
});

test('a link in a folder that anyone can write to joins no sites', async (t) => {
  const host = scratchHost(t);
  chmodSync(host.root, 0o777);
  host.link(host.deploy('app-1'));
  assert.notEqual(await host.storeOf('app-1'), await host.storeOf(host.deploy('app-2')));
});

for (const [first, second, name] of [
  ['releases/shop', 'releases/blog', 'blog'],
  ['releases/shop', 'releases/blog', null],
  ['releases/production', 'releases/staging', 'shop'],
  ['deploys/1', 'deploys/staging', 'shop'],
  ['sites/shop', 'sites/copy', 'shop'],
  ['app', 'app/build/blog', 'blog'],
]) {
  test(`${second}, named ${name}, has its own store beside ${first}, and no advice`, async (t) => {
    const host = scratchHost(t);
    if (!first.endsWith('s/shop') || name === 'shop') host.link(host.deploy(first));
    await host.leaveTask(host.deploy(first));
    const running = host.open(first);
    await running.ready();
    await host.leaveTask(host.deploy(second, name), 'own');
    assert.deepEqual(await host.once(second, taskIds), ['own']);
    assert.deepEqual(await host.problemsOf(second), []);
    assert.deepEqual(await host.once(first, taskIds), ['left']);
  });
}

test('two sites that first start at the same moment get two stores', async (t) => {
  const host = scratchHost(t);
  const folders = ['shop', 'blog'].map((name) => host.deploy(`releases/${name}`, name));
  const [shop, blog] = await Promise.all(folders.map((folder) => host.storeOf(folder)));
  assert.notEqual(shop, blog);
});

test('a package that is renamed starts afresh, and is offered the store that it had', async (t) => {
  const host = scratchHost(t);
  await host.leaveTask(host.deploy('app'));
  const cron = host.open(host.deploy('app', 'market'));
  assert.deepEqual(await taskIds(cron), []);
  await cron.takeOverStore();
  await cron.close();
  assert.deepEqual(await host.once('app', taskIds), ['left']);
});

test('a site keeps its store when it gains a name, and while package.json is missing', async (t) => {
  const host = scratchHost(t);
  await host.leaveTask(host.deploy('releases/1', null));
  assert.deepEqual(await host.once(host.deploy('releases/2'), taskIds), ['left']);
  assert.deepEqual(await host.once(host.deploy('releases/3', null), taskIds), ['left']);
  assert.deepEqual(await host.once(host.deploy('releases/4', 'blog'), taskIds), []);
});

test('a store is found without its label, and a backup beside it is not used', async (t) => {
  const host = scratchHost(t);
  host.link(host.deploy('deploys/1'));
  const store = await host.storeOf('deploys/1');
  cpSync(store, `${store}.bak`, { recursive: true });
  host.write(`../home/visitcron/${store.split(/[\\/]/).at(-1)}/site.json`, '{');
  assert.equal(await host.storeOf('deploys/1'), store);
});
