import assert from 'node:assert/strict';
import { openCron } from '../harness/site.mjs';

export async function open({ store, concurrency }, body) {
  const cron = openCron({ store, concurrency, handlers: { steps: ({ step }) => body(step) } });
  await cron.ready();
  return async (number) => {
    const { status } = await cron.enqueue({ handler: 'steps', args: { number }, wait: true });
    assert.equal(status, 'succeeded');
  };
}
