import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { at, scratchSite } from '../support/site.mjs';

const HUGE = 'x'.repeat(10 * 1024 * 1024 - 10);

/** Its queue is full, so the next task has to spill. */
async function fullSite(t, queue) {
  const site = scratchSite(t);
  const cron = site.start({ queue: { sizeLimit: 1, ...queue }, handlers: { note() {} } });
  const problems = [];
  cron.on('problem', (problem) => problems.push(problem));
  await cron.enqueue({ handler: 'note', runAt: new Date(at('23:00')) });
  return { site, cron, problems };
}

for (const [name, task] of Object.entries({
  'a description too large to spill': { handler: 'note', description: HUGE },
  'a script too large to spill': { script: HUGE },
  'a body too large to spill': { url: 'http://127.0.0.1/', body: HUGE },
  'a wait, and too large to spill': { script: HUGE, wait: true },
  'arguments over the limit': { handler: 'note', args: HUGE },
  'an unknown field': { handler: 'note', retrys: 1 },
})) {
  test(`a task with ${name} is refused, and nothing is reported`, async (t) => {
    const { site, cron, problems } = await fullSite(t);
    await assert.rejects(cron.enqueue(task));
    assert.deepEqual([site.logged, problems], [[], []]);
    assert.deepEqual(await cron.health(), { ok: true, problems: [] });
  });
}

test('a pickup folder that cannot be made is not blamed on the store', async (t) => {
  const { site, cron, problems } = await fullSite(t, { pickupDir: 'file/pickup' });
  rmSync(join(site.root, 'file'), { recursive: true, force: true });
  site.write('file', '');
  await assert.rejects(cron.enqueue({ handler: 'note' }));
  const reported = [...problems, ...(await cron.health()).problems];
  assert.deepEqual(
    reported.filter(({ kind }) => kind === 'store'),
    [],
  );
});
