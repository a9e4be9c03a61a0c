import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { test } from 'node:test';
import { createCron } from '../../src/index.ts';
import { memoryStore } from '../../src/tools.ts';
import { checkOverlaps, FAULT_KINDS } from './overlap/scenarios.mjs';
import { watchEventLoop } from './watchdog.mjs';

/** MODEL_PACKAGE names the folder of a built release to test in place of this one. */
function product(folder = process.env.MODEL_PACKAGE) {
  if (!folder) return { createCron, memoryStore };
  const load = createRequire(resolve(folder, 'package.json'));
  return { ...load('visitcron'), ...load('visitcron/tools') };
}

watchEventLoop();

for (const faults of FAULT_KINDS) {
  test(`overlapping calls settle and keep their promises through ${faults}`, () =>
    checkOverlaps(product(), faults, 60));
}
