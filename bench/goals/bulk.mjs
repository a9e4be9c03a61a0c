import { QUEUE_TRIALS, runContender } from '../harness/contender.mjs';
import { alternate, each } from '../harness/measure.mjs';
import { atLeast, count } from '../harness/report.mjs';
import { size } from '../harness/settings.mjs';

const tasks = size(100_000, 2000);

export const title = 'Many tasks in one call';
export const method =
  `${count(tasks)} tasks with one small argument, in a fresh process and a new store each time, ` +
  "after a twentieth as many to warm up. The calls are `enqueueMany`, BullMQ's `addBulk`, " +
  "plainjob's `addMany` and pg-boss's `insert`. Each resolves once its tasks are synced: Redis " +
  'has `appendfsync always`, SQLite `synchronous=FULL`, and PostgreSQL its defaults. BullMQ is ' +
  'also shown with smaller calls, in case one long pipeline slows it.';

const bullmq = { queue: 'bullmq', appendfsync: 'always' };
const CONTENDERS = {
  'File store': { queue: 'visitcron', kind: 'file', bulk: true },
  BullMQ: bullmq,
  'BullMQ, calls of 1,000': { ...bullmq, perCall: 1000 },
  plainjob: { queue: 'plainjob', synchronous: 'FULL' },
  'PostgreSQL store': { queue: 'visitcron', kind: 'postgres', bulk: true },
  'pg-boss': { queue: 'pg-boss', kind: 'postgres' },
};
const COMPARISONS = [
  ['File store', 'BullMQ', atLeast(2)],
  ['File store', 'BullMQ, calls of 1,000', atLeast(2)],
  ['File store', 'plainjob'],
  ['PostgreSQL store', 'pg-boss', atLeast(2)],
];

export async function* rows() {
  const trial = (name) => runContender(QUEUE_TRIALS, 'bulkTrial', { ...CONTENDERS[name], tasks });
  const samples = await alternate(3, each(Object.keys(CONTENDERS), trial));
  for (const [store, against, goal] of COMPARISONS) {
    const work = `${store}: ${count(tasks)} tasks`;
    yield { work, unit: 'tasks/s', ours: samples[store], against, theirs: samples[against], goal };
  }
}
