import { join } from 'node:path';
import Database from 'better-sqlite3';
import { better, defineQueue, defineWorker, JobStatus } from 'plainjob';
import { list } from '../harness/inputs.mjs';
import { scratch } from '../harness/settings.mjs';

const logger = { debug() {}, info() {}, warn: console.error, error: console.error };

export function open({ synchronous }) {
  const database = new Database(join(scratch(), 'queue.db'));
  const queue = defineQueue({ connection: better(database), logger });
  // After defineQueue, which sets its own.
  database.pragma(`synchronous = ${synchronous}`);
  return {
    add: (data) => queue.add('noop', data),
    addMany: (all) => queue.addMany('noop', all),
    left: () =>
      queue.countJobs({ status: JobStatus.Pending }) +
      queue.countJobs({ status: JobStatus.Processing }),
    work(concurrency, handle) {
      const processor = (job) => handle(JSON.parse(job.data));
      const workers = list(concurrency, () => defineWorker('noop', processor, { queue, logger }));
      for (const worker of workers) void worker.start();
      return () => Promise.all(workers.map((worker) => worker.stop()));
    },
  };
}
