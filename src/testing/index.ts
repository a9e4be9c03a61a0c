// The `visitcron/testing` entry.

import type { Handlers, Options } from '../options.js';
import { type Moment, TestSite } from './site.js';

export { memoryStore } from '../store/memory.js';
export { storeConformance } from './conformance.js';
export type { Moment, TestSite };

/**
 * Installs a site with these options at `start`, which defaults to the present. Like `ready()`, it
 * rejects with every error in the definitions.
 */
export async function testSite<
  Context = unknown,
  Named extends Handlers<Context> = Handlers<Context>,
>(
  options: Options<Context, Named> = {},
  how: { start?: Moment } = {},
): Promise<TestSite<Context, Named>> {
  const site = new TestSite<Context, Named>(options as Options, how);
  await site.cron.ready().catch(async (error) => {
    await site.close();
    throw error;
  });
  return site;
}
