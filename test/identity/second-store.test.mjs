import assert from 'node:assert/strict';
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { scratchHost, taskIds } from './host.mjs';

for (const [ours, theirs] of [
  ['a', null],
  [null, 'a'],
  ['a', 'b'],
]) {
  test(`a process with XDG_STATE_HOME ${ours} is told of a second store under ${theirs}`, async (t) => {
    const host = scratchHost(t);
    const { HOME } = process.env;
    process.env.HOME = join(host.folder, 'user');
    t.after(() => Object.assign(process.env, { HOME }));
    const [shop, blog] = [host.deploy('shop'), host.deploy('blog', 'blog')];
    async function under(folder, work) {
      // File times are coarser than the clock.
      await setTimeout(30);
      if (folder === null) delete process.env.XDG_STATE_HOME;
      else process.env.XDG_STATE_HOME = join(host.folder, folder);
      return work();
    }
    const problems = async () =>
      (await under(ours, () => host.problemsOf(shop))).map(({ level, kind, file }) => [
        level,
        kind,
        file,
      ]);

    const second = await under(theirs, () => host.storeOf(shop));
    assert.deepEqual(await problems(), []);
    await under(theirs, () => host.leaveTask(blog));
    assert.deepEqual(await problems(), []);
    await under(theirs, () => host.leaveTask(shop));
    assert.deepEqual((await problems()).at(-1), ['error', 'store', second]);
    assert.deepEqual((await problems()).sort(), [
      ['error', 'moved', second],
      ['error', 'store', second],
    ]);

    await under(ours, () => host.once(shop, (cron) => cron.takeOverStore(second)));
    assert.deepEqual(await host.once(shop, taskIds), ['left']);
    assert.deepEqual(await problems(), []);
  });
}

test('the note of a store that is gone is removed', async (t) => {
  const host = scratchHost(t);
  const { HOME } = process.env;
  process.env.HOME = join(host.folder, 'user');
  t.after(() => Object.assign(process.env, { HOME }));
  rmSync(await host.storeOf(host.deploy('shop')), { recursive: true });
  await host.storeOf(host.deploy('blog', 'blog'));
  assert.equal(readdirSync(join(host.folder, 'user/.local/state/visitcron/elsewhere')).length, 1);
});
