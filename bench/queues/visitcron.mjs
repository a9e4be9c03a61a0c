import { scratch } from '../harness/settings.mjs';
import { openCron } from '../harness/site.mjs';

export async function open({ store }) {
  const site = { root: scratch(), store };
  const producer = openCron({ ...site, execute: false });
  await producer.ready();
  const add = (args) => producer.enqueue({ handler: 'noop', args });
  let worker;
  return {
    add,
    addMany: (all) => Promise.all(all.map(add)),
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
