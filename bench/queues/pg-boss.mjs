import PgBoss from 'pg-boss';
import { inFlight } from '../harness/measure.mjs';
import { POOL_SIZE } from '../harness/site.mjs';

export async function open({ store, batchSize }) {
  const boss = await new PgBoss({ ...store.address, max: POOL_SIZE }).start();
  await boss.createQueue('bench');
  return {
    add: (data) => boss.send('bench', data),
    addMany: (all) => boss.insert(all.map((data) => ({ name: 'bench', data }))),
    left: () => boss.getQueueSize('bench', { before: 'completed' }),
    // Its own `work` rests for at least half a second between fetches, so this loop is far faster.
    work(concurrency, handle) {
      const lanes = inFlight(concurrency, concurrency, async () => {
        for (;;) {
          const jobs = await boss.fetch('bench', { batchSize });
          if (jobs.length === 0) return;
          for (const job of jobs) handle(job.data);
          const ids = jobs.map((job) => job.id);
          await boss.complete('bench', ids);
        }
      });
      return () => lanes;
    },
  };
}
