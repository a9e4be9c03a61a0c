import { DBOS } from '@dbos-inc/dbos-sdk';
import { urlOf } from '../harness/postgres.mjs';
import { POOL_SIZE } from '../harness/site.mjs';

export async function open({ store, concurrency }, body) {
  const steps = () => body((name, work) => DBOS.runStep(work, { name }));
  const workflow = DBOS.registerWorkflow(steps, { name: 'steps' });
  DBOS.setConfig({
    name: 'bench',
    systemDatabaseUrl: urlOf(store),
    // It keeps one connection for LISTEN, which must not leave a run without one.
    systemDatabasePoolSize: Math.max(POOL_SIZE, concurrency + 1),
    logLevel: 'error',
  });
  await DBOS.launch();
  // A direct call is as durable as one through its queues, and waits for no poll.
  return workflow;
}
