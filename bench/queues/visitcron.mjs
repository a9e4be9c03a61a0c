import { scratch } from '../harness/settings.mjs';
import { openCron } from '../harness/site.mjs';

export async function open({ store, options, bulk }) {
  const site = { root: scratch(), store, ...options };
  const producer = openCron({ ...site, execute: false });
  await producer.ready();
  const taskOf = (args) => ({ handler: 'noop', args });
  const add = (args) => producer.enqueue(taskOf(args));
  let worker;
  return {
    add,
    addMany: (all) => (bulk ? producer.enqueueMany(all.map(taskOf)) : Promise.all(all.map(add))),
    async left() {
      const { waiting, running, failed } = (await (worker ?? producer).status()).tasks;
      return waiting + running + failed;
    },
    work(concurrency, handle) {
      worker = openCron({ ...site, concurrency, handlers: { noop: ({ args }) => handle(args) } });
      void worker.work();
      return async () => {
        await worker.close();
        worker = undefined;
      };
    },
  };
}
