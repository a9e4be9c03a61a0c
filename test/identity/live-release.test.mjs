import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { test } from 'node:test';
import { HOUR } from '../support/site.mjs';
import { scratchHost } from './host.mjs';

const NODE = process.execPath;
const release = (host, folder, name) =>
  host.deploy(folder, name, {
    'job.cjs': `module.exports = ({ log }) => log('${folder}');`,
    'show.cjs': 'console.log(JSON.stringify([__dirname, process.cwd(), ...process.argv.slice(2)]))',
  });
const outputs = async (cron) => (await cron.runs()).map(({ output, error }) => error ?? output);

for (const [first, second, { linked, ownStore, name } = {}] of [
  ['releases/1', 'releases/2'],
  ['releases/1/app', 'releases/2/app', { name: null }],
  ['apple', 'pear', { linked: true }],
  ['here', 'far/away', { ownStore: true }],
  ['app-1', 'app-2', { ownStore: true, name: null }],
]) {
  for (const isKept of [true, false]) {
    test(`stored paths follow from ${first}, ${isKept ? 'kept' : 'deleted'}, to ${second}`, async (t) => {
      const host = scratchHost(t);
      const options = { queue: { sizeLimit: 1 }, ...(ownStore && { stateDir: host.stateDir }) };
      const deploy = (folder) => {
        release(host, folder, name);
        if (linked) host.link(folder);
        return host.open(folder, options);
      };
      const old = deploy(first);
      const [from, to] = [host.path(first), host.path(second)];
      const others = [`${from}-copy/x`, `see ${from}/x`];
      const command = [NODE, `${from}/show.cjs`, from, `--out=${from}/x`, ...others];
      await old.pause();
      await old.schedule({ id: 'made', module: 'job.cjs', schedule: '@hourly' });
      await old.schedule({ id: 'edited', command: 'false', schedule: '@hourly' });
      await old.edit('edited', { module: 'job.cjs' });
      await old.enqueue({ module: 'job.cjs' });
      await old.enqueue({ command, capture: '>logs/spilled.json' });
      assert.equal((await old.status()).tasks.spilled, 1);
      await old.close();
      if (!isKept) host.remove(first);

      const cron = deploy(second);
      assert.equal((await cron.job('made')).action.module, `${to}/job.cjs`);
      assert.equal((await cron.tasks())[0].action.module, `${to}/job.cjs`);
      await cron.resume();
      await host.runAt(host.now + HOUR, cron);
      assert.equal((await outputs(cron)).filter((output) => output === second).length, 3);
      const shown = JSON.parse(readFileSync(`${to}/logs/spilled.json`, 'utf8'));
      assert.deepEqual(shown, [to, to, to, `--out=${to}/x`, ...others]);
      assert.equal(existsSync(`${from}/logs`), false);
    });
  }
}

test('an argument that names another release stays, as in a task that deletes it', async (t) => {
  const host = scratchHost(t);
  await host.storeOf(release(host, 'releases/1'));
  const cron = host.open(release(host, 'releases/2'));
  const command = [NODE, 'show.cjs', host.path('releases/1')];
  const { output } = await cron.enqueue({ command, wait: true });
  assert.equal(JSON.parse(output)[2], host.path('releases/1'));
});

test('a command that is edited in a later release has its new arguments followed', async (t) => {
  const host = scratchHost(t);
  const job = { id: 'j', command: 'false', schedule: '@yearly' };
  await host.once(release(host, 'releases/1'), (cron) => cron.schedule(job));
  const command = [NODE, host.path('releases/2/show.cjs')];
  await host.once(release(host, 'releases/2'), (cron) => cron.edit('j', { command }));
  const { output } = await host.open(release(host, 'releases/3')).runNow('j');
  assert.deepEqual(JSON.parse(output), [host.path('releases/3'), host.path('releases/3')]);
});

test('a process that outlives a deploy runs stored work from the new release', async (t) => {
  const host = scratchHost(t);
  host.link(release(host, 'deploys/1'));
  const old = host.open('deploys/1');
  await old.schedule({ id: 'j', module: 'job.cjs', schedule: '@yearly' });
  await host.storeOf(release(host, 'deploys/2'));
  assert.equal((await old.runNow('j')).output, 'deploys/2');
  host.link(release(host, 'deploys/3'));
  assert.equal((await old.runNow('j')).output, 'deploys/3');
});

for (const [web, worker] of [
  ['web', 'worker'],
  [null, null],
]) {
  test(`programs named ${web} and ${worker} that share a store keep their own paths`, async (t) => {
    const host = scratchHost(t);
    const options = { stateDir: host.stateDir };
    const enqueue = (cron) => cron.enqueue({ module: 'job.cjs' });
    await host.once(release(host, 'web', web), enqueue, { ...options, execute: false });
    const cron = host.open(release(host, 'worker', worker), options);
    await cron.runDue();
    assert.deepEqual(await outputs(cron), ['web']);
  });
}
