import assert from 'node:assert/strict';
import { linkSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { scratchSite } from '../support/site.mjs';

test('a draft that was linked but never deleted does not hold off compaction', async (t) => {
  const site = scratchSite(t);
  const cron = site.start({ handlers: { drop() {} } });
  await cron.ready();
  linkSync(join(site.stateDir, 'journal-1.log'), join(site.stateDir, 'draft-dead.tmp'));
  for (let count = 0; count < 40; count++) {
    await cron.enqueue({ handler: 'drop', args: 'x'.repeat(100_000), wait: true });
  }
  await cron.close();
  const names = readdirSync(site.stateDir);
  assert.ok(!names.includes('journal-1.log') && !names.includes('draft-dead.tmp'), String(names));
});
