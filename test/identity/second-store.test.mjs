import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { scratchHost } from './host.mjs';

test('a site whose processes disagree on XDG_STATE_HOME is told of its second store', async (t) => {
  const host = scratchHost(t);
  const { HOME, XDG_STATE_HOME } = process.env;
  process.env.HOME = join(host.folder, 'user');
  t.after(() => Object.assign(process.env, { HOME }));
  const [shop, blog] = [host.deploy('shop'), host.deploy('blog', 'blog')];
  async function withoutXdg(work) {
    // File times are coarser than the clock.
    await setTimeout(30);
    delete process.env.XDG_STATE_HOME;
    const result = await work().finally(() => Object.assign(process.env, { XDG_STATE_HOME }));
    return setTimeout(30, result);
  }
  const problems = async () =>
    (await host.problemsOf(shop)).map(({ level, kind, file }) => [level, kind, file]);

  const second = await withoutXdg(() => host.storeOf(shop));
  assert.deepEqual(await problems(), []);
  await withoutXdg(() => host.leaveTask(blog));
  assert.deepEqual(await problems(), []);
  await withoutXdg(() => host.leaveTask(shop));
  assert.deepEqual(await problems(), [['error', 'store', second]]);
});
