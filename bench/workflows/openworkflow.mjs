import assert from 'node:assert/strict';
import { EventEmitter, once } from 'node:events';
import { join } from 'node:path';
import { OpenWorkflow } from 'openworkflow';
import { BackendPostgres } from 'openworkflow/postgres';
import { BackendSqlite } from 'openworkflow/sqlite';
import { urlOf } from '../harness/postgres.mjs';
import { scratch } from '../harness/settings.mjs';

function connect({ store, synchronous }) {
  if (store) return BackendPostgres.connect(urlOf(store));
  const backend = BackendSqlite.connect(join(scratch(), 'workflows.db'));
  backend.db.exec(`pragma synchronous = ${synchronous}`);
  return backend;
}

/** Emits each run's output once it is stored. Its own `result()` looks only once a second. */
function watchEnds(backend) {
  const ends = new EventEmitter().setMaxListeners(0);
  const complete = backend.completeWorkflowRun.bind(backend);
  backend.completeWorkflowRun = async (params) => {
    const run = await complete(params);
    ends.emit(String(run.output), run);
    return run;
  };
  return ends;
}

export async function open(settings, body) {
  const backend = await connect(settings);
  const ends = watchEnds(backend);
  const client = new OpenWorkflow({ backend });
  const workflow = client.defineWorkflow({ name: 'steps' }, async ({ input, step }) => {
    await body((name, work) => step.run({ name }, work));
    return input.number;
  });
  return async (number) => {
    const ended = once(ends, String(number));
    await workflow.run({ number });
    // A started worker sleeps for 50 ms or more between looks, so each run gets a look of its own.
    const worker = client.newWorker({ concurrency: 1 });
    while ((await worker.tick()) === 0);
    const [{ status }] = await ended;
    assert.equal(status, 'completed');
  };
}
