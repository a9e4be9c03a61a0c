import { QUEUE_TRIALS, runContender } from '../harness/contender.mjs';
import { alternate, each, median, pluck } from '../harness/measure.mjs';
import { atLeast } from '../harness/report.mjs';

export const title = 'The queue';
export const method =
  'No-op tasks with one small argument, in a fresh process and an empty store each time. Every ' +
  'enqueue is synced: Redis has `appendfsync always`, SQLite `synchronous=FULL`, and PostgreSQL ' +
  'its defaults and pools of 10. A drain lasts from the first task until the last is recorded. ' +
  "The file store's starts and ends survive `kill -9` but are not synced, so drains are also " +
  'shown against peers that do not sync them. pg-boss is driven by `fetch` and `complete`, since ' +
  'its `work` sleeps between fetches.';

const onPostgres = { kind: 'postgres' };
const variant = { drainOnly: true };
const CONTENDERS = {
  'File store': { queue: 'visitcron', kind: 'file', bulk: true },
  BullMQ: { queue: 'bullmq', appendfsync: 'always' },
  'BullMQ, `everysec`': { queue: 'bullmq', appendfsync: 'everysec', ...variant },
  plainjob: { queue: 'plainjob', synchronous: 'FULL' },
  'plainjob, `NORMAL`': { queue: 'plainjob', synchronous: 'NORMAL', ...variant },
  'PostgreSQL store': { queue: 'visitcron', wide: true, bulk: true, ...onPostgres },
  'BullMQ on PostgreSQL': { queue: 'bullmq', ...onPostgres },
  'pg-boss': { queue: 'pg-boss', batchSize: 1, ...onPostgres },
  'pg-boss, batched': { queue: 'pg-boss', batchSize: 100, ...onPostgres, ...variant },
  'graphile-worker': { queue: 'graphile-worker', ...onPostgres },
  'graphile-worker, batched': {
    queue: 'graphile-worker',
    batched: true,
    ...onPostgres,
    ...variant,
  },
};
const WORK = {
  serial: 'serial enqueue',
  parallel: 'enqueue, 100 in flight',
  bulk: 'enqueue, bulk calls of 100',
  drain1: 'drain, 1 at once',
  drain10: 'drain, 10 at once',
  drain500: 'drain, 500 at once against their 10',
};
const SQL = ['BullMQ on PostgreSQL', 'pg-boss', 'graphile-worker'];
const BATCHED = ['pg-boss, batched', 'graphile-worker, batched'];
const UNSYNCED = ['BullMQ, `everysec`', 'plainjob, `NORMAL`'];

/** The least ratio that is aimed for, if any. */
const GOALS = {
  'File store'(work, peer) {
    if (work === 'bulk' || work === 'drain500' || UNSYNCED.includes(peer)) return undefined;
    if (work === 'serial') return peer === 'BullMQ' ? 1 : undefined;
    return peer === 'BullMQ' && work !== 'parallel' ? 4 : 2;
  },
  'PostgreSQL store'(work, peer) {
    if (work !== 'parallel' && work !== 'drain10') return undefined;
    return BATCHED.includes(peer) ? 1 : 2;
  },
};
const PEERS = {
  'File store': ['BullMQ', 'plainjob', 'pg-boss', 'graphile-worker', ...BATCHED, ...UNSYNCED],
  'PostgreSQL store': [...SQL, ...BATCHED],
};

const trial = (name) => runContender(QUEUE_TRIALS, 'trial', CONTENDERS[name]);

export async function* rows() {
  const samples = await alternate(3, each(Object.keys(CONTENDERS), trial));
  for (const [store, peers] of Object.entries(PEERS)) {
    for (const [work, words] of Object.entries(WORK)) {
      const workOf = (name) => (work === 'drain500' && BATCHED.includes(name) ? 'drain10' : work);
      const rates = (name) => pluck(samples[name], workOf(name));
      const fastestFirst = peers
        .filter((peer) => workOf(peer) in samples[peer][0] && work in samples[store][0])
        .sort((a, b) => median(rates(b)) - median(rates(a)));
      for (const against of fastestFirst) {
        const bound = GOALS[store](work, against);
        yield {
          work: `${store}: ${words}`,
          unit: 'tasks/s',
          ours: rates(store),
          against,
          theirs: rates(against),
          goal: bound && atLeast(bound),
        };
      }
    }
  }
}
