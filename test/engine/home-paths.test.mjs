import assert from 'node:assert/strict';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { createCron } from '../../src/index.ts';

function folders(t) {
  const top = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'visitcron-home-')));
  const [home, root] = ['home', 'site'].map((name) => join(top, name));
  for (const folder of [home, root]) fs.mkdirSync(folder);
  // Each test file has its own process.
  Object.assign(process.env, { HOME: home, USERPROFILE: home });
  t.after(() => fs.rmSync(top, { recursive: true }));
  return { home, root };
}

test('a path that starts with ~/ is in the home folder', async (t) => {
  const { home, root } = folders(t);
  fs.writeFileSync(join(home, 'cronjobs.xml'), '<data><import/></data>');
  const command = [process.execPath, '-p', 'process.cwd()'];
  const cron = createCron({
    root,
    stateDir: '~/state',
    runLog: '~/runs.log',
    definitions: '~/cronjobs.xml',
    queue: { pickupDir: '~/pickup', sizeLimit: 1 },
    jobs: [{ id: 'a', schedule: '@daily', command, cwd: '~', capture: '>~/out.txt' }],
  });
  await cron.ready();
  await cron.runNow('a');
  for (const id of 'xy') await cron.enqueue({ id, handler: 'mail' });
  await cron.close();
  assert.equal(fs.readFileSync(join(home, 'out.txt'), 'utf8').trim(), home);
  for (const name of ['state', 'runs.log', 'pickup'])
    assert.ok(fs.existsSync(join(home, name)), name);
  assert.deepEqual(fs.readdirSync(root), []);
  assert.equal(createCron({ root: '~/site' }).options.root, join(home, 'site'));
});

test('a store in a folder named ~ is refused until it has been moved', async (t) => {
  const { home, root } = folders(t);
  const earlier = createCron({ root, stateDir: './~/state' });
  await earlier.enqueue({ handler: 'mail', runAt: new Date('2100') });
  await earlier.close();
  const cron = createCron({ root, stateDir: '~/state' });
  await assert.rejects(cron.countTasks(), /Stop the site and move that folder/);
  assert.equal((await cron.health()).ok, false);
  fs.renameSync(join(root, '~/state'), join(home, 'state'));
  assert.equal(await cron.countTasks(), 1);
  await cron.close();
});
