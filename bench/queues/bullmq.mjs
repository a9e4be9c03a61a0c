import { createPostgresBackend, Queue, Worker } from 'bullmq';
import { POOL_SIZE } from '../harness/site.mjs';

export async function open({ redis, store }) {
  const connection = redis ?? { ...store.address, max: POOL_SIZE, migrate: true };
  const backend = redis ? undefined : createPostgresBackend;
  const queue = new Queue('bench', { connection }, backend);
  await queue.waitUntilReady();
  return {
    add: (data) => queue.add('noop', data),
    addMany: (all) => queue.addBulk(all.map((data) => ({ name: 'noop', data }))),
    left: () => queue.getJobCountByTypes('waiting', 'active', 'failed'),
    work(concurrency, handle) {
      const processor = async (job) => handle(job.data);
      const worker = new Worker('bench', processor, { connection, concurrency }, backend);
      return () => worker.close();
    },
  };
}
