import assert from 'node:assert/strict';
import { runContender, STORE_NAMES } from '../harness/contender.mjs';
import { alternate, timed } from '../harness/measure.mjs';
import { atMost, count } from '../harness/report.mjs';
import { size } from '../harness/settings.mjs';
import { openCron } from '../harness/site.mjs';

const EARLY = 100;
const LATE = size(100_000, 1000);
const WINDOW = size(500, 50);

export const title = 'A checkpoint late in a long run';
export const method =
  `One step saves ${count(LATE)} checkpoints, which also warms the process. Its next windows of ` +
  `${WINDOW} then alternate with windows of new runs that have saved ${EARLY}, so that a change in ` +
  "the disk's speed meets both alike. The new runs have a store of their own. The file store " +
  'writes each checkpoint to its journal without a sync, and PostgreSQL commits each.';

/** Runs one step, and gives what `use` gives. That gets a function that saves so many checkpoints. */
function stepRunner(store) {
  let work;
  const cron = openCron({ store, handlers: { loop: ({ step }) => step('loop', work) } });
  return async (use) => {
    let result;
    work = async ({ checkpoint }) => {
      let cursor = 0;
      result = await use(async (checkpoints) => {
        for (const end = cursor + checkpoints; cursor < end; ) await checkpoint(++cursor);
      });
    };
    const { status, attempt, error } = await cron.enqueue({ handler: 'loop', wait: true });
    assert.deepEqual({ status, attempt }, { status: 'succeeded', attempt: 1 }, error);
    return result;
  };
}

const microsecondsEach = async (save) => ((await timed(() => save(WINDOW))) * 1000) / WINDOW;

export function trial({ store }) {
  const inLongRun = stepRunner({ ...store, prefix: 'long_' });
  const inNewRun = stepRunner({ ...store, prefix: 'new_' });
  const early = () => inNewRun((save) => save(EARLY).then(() => microsecondsEach(save)));
  return inLongRun(async (save) => {
    await save(LATE);
    await early();
    return alternate(25, { ours: () => microsecondsEach(save), theirs: early });
  });
}

export async function* rows() {
  for (const [kind, name] of Object.entries(STORE_NAMES)) {
    yield {
      work: `${name}: a checkpoint after the ${count(LATE)}th`,
      unit: 'µs',
      ...(await runContender(import.meta.url, 'trial', { kind })),
      against: `after the ${EARLY}th`,
      goal: atMost(1.1),
    };
  }
}
