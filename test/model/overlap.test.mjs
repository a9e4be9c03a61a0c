import { test } from 'node:test';
import { checkOverlaps, FAULT_KINDS } from './overlap/scenarios.mjs';
import { product } from './product.mjs';
import { watchEventLoop } from './watchdog.mjs';

watchEventLoop();

for (const faults of FAULT_KINDS) {
  test(`overlapping calls settle and keep their promises through ${faults}`, () =>
    checkOverlaps(product(), faults, 60));
}
