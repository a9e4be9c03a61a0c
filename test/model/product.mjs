import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { createCron } from '../../src/index.ts';
import { memoryStore } from '../../src/tools.ts';

/** MODEL_PACKAGE names the folder of a built release to test in place of this one. */
export function product(folder = process.env.MODEL_PACKAGE) {
  if (!folder) return { createCron, memoryStore };
  const load = createRequire(resolve(folder, 'package.json'));
  return { ...load('visitcron'), ...load('visitcron/tools') };
}
