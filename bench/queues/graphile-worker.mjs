import { Logger, makeWorkerUtils, run } from 'graphile-worker';
import pg from 'pg';
import { POOL_SIZE } from '../harness/site.mjs';

const BATCHED = { localQueue: { size: 500 }, completeJobBatchDelay: 0, failJobBatchDelay: 0 };
const logger = new Logger(() => (level, message) => level === 'error' && console.error(message));

export async function open({ store, batched }) {
  const pgPool = new pg.Pool({ ...store.address, max: POOL_SIZE });
  pgPool.on('error', console.error).on('connect', (client) => client.on('error', console.error));
  const utils = await makeWorkerUtils({ pgPool, logger });
  await utils.migrate();
  const COUNT = 'select count(*)::int from graphile_worker._private_jobs';
  return {
    add: (payload) => utils.addJob('noop', payload),
    addMany: (all) => utils.addJobs(all.map((payload) => ({ identifier: 'noop', payload }))),
    left: async () => (await pgPool.query(COUNT)).rows[0].count,
    async work(concurrency, handle) {
      const runner = await run({
        pgPool,
        logger,
        noHandleSignals: true,
        taskList: { noop: (payload) => handle(payload) },
        preset: { worker: { concurrentJobs: concurrency, ...(batched && BATCHED) } },
      });
      return () => runner.stop();
    },
  };
}
