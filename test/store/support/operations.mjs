// Random calls of the store contract, to play on two stores that should then agree. Each is a
// function of a connection, and gives an answer that does not depend on the kind of store.
import fc from 'fast-check';
import {
  ALL,
  becomes,
  end,
  KIND,
  NOW,
  run,
  want,
} from '../../../src/testing/conformance/samples.ts';
import { sized } from './disk.mjs';

export const KINDS = [KIND, 'other'];
const STATES = ['waiting', 'running', 'failed'];
const GROUPS = ['g', 'ж'];

const optional = (...values) => fc.constantFrom(undefined, ...values);
const id = fc.nat(11).map((n) => (n % 3 ? `t${n}` : `задача${n}`));
const newTask = fc
  .tuple(
    id,
    fc.constantFrom(9, 3000),
    fc.record({
      kind: fc.constantFrom(...KINDS),
      priority: fc.constantFrom(1, 2, 3),
      group: fc.constantFrom(null, ...GROUPS),
      addedAt: fc.nat(9).map((ago) => NOW - 10 - ago),
      runAt: fc.constantFrom(0, NOW - 1, NOW + 1),
      awaited: fc.boolean(),
    }),
    fc.constantFrom({}, { later: [1] }),
  )
  .map(([name, size, fields, unknown]) => sized(name, size, { ...fields, ...unknown }));

const receipt = fc.nat(5).map((n) => `r${n}`);
const terms = fc.oneof(
  { weight: 3, arbitrary: fc.constant(undefined) },
  { weight: 3, arbitrary: fc.constantFrom(null, 12).map((maxWait) => ({ debounce: { maxWait } })) },
  fc.record({ receipt }),
  fc.record({ limit: fc.nat(11) }),
);
const addition = fc.record({ task: newTask, terms }, { noNullPrototype: true });

const change = fc.constantFrom(
  null,
  null,
  becomes('waiting'),
  becomes('running'),
  { ...becomes('waiting'), attempt: 0 },
  { ...becomes('waiting', NOW - 2), added: 'by an end' },
  { ...becomes('failed'), notes: { error: 'e'.repeat(4000) } },
  { ...becomes('waiting'), notes: { scheduledAt: 1, error: 'again' } },
  { ...becomes('running'), overrun: true, notes: { error: 'too long' } },
);

const limits = optional(
  { [KIND]: { concurrency: 2 } },
  { [KIND]: { rate: { count: 3, window: 2 } }, other: { concurrency: 1 } },
);

async function running(store, n) {
  const tasks = await store.tasks({ ...ALL, state: 'running' });
  return tasks[n % tasks.length];
}

async function endSome(store, picks) {
  const ends = new Map();
  for (const [n, next] of picks) {
    const task = await running(store, n);
    if (!task) continue;
    // An overrun follows a last attempt, so the task does not wait again.
    const given = task.overrun && next ? becomes('failed') : next;
    const record = run(task.id, null, given ? { willRetry: true } : {});
    ends.set(task.id, { ...end(task, given, record), hasSaves: true });
  }
  return store.handOver([...ends.values()], null);
}

const steering = fc.tuple(id, fc.boolean(), optional(...STATES)).map(([name, retry, only]) => {
  const cancel = { type: 'cancel', run: run(name, null, { dropsRetry: true }) };
  return [name, { ...(retry ? { type: 'retry' } : cancel), only }];
});

const taskQuery = fc.record({
  limit: fc.nat(9),
  offset: optional(1),
  state: optional(...STATES),
  kind: optional(...KINDS),
  group: optional(undefined, ...GROUPS),
  after: fc.option(id, { nil: undefined, freq: 2 }),
});

/** Each is `[name, arguments, call]`, so that a failure can say what was called. */
const call = (name, values, act) =>
  fc.tuple(...values).map((all) => [name, all, (store) => act(store, ...all)]);

const operation = fc.oneof(
  call('enqueue', [addition], (store, one) => store.enqueue(one.task, one.terms)),
  call('enqueueAll', [fc.array(addition, { maxLength: 5 })], (store, all) => store.enqueueAll(all)),
  call('claim', [fc.nat(3), fc.nat(4), limits], async (store, limit, later, limits) => {
    const wanted = want(limit, { kinds: KINDS, now: NOW + later - 2, limits });
    return (await store.handOver([], wanted)).claimed;
  }),
  call('end', [fc.array(fc.tuple(fc.nat(), change), { maxLength: 3 })], endSome),
  call('save', [fc.nat(), fc.nat(2)], async (store, n, step) => {
    const task = await running(store, n);
    const save = {
      name: `s${step}`,
      seq: 3 * n + step,
      note: {},
      value: `${n}`.padEnd(step * 400),
    };
    const fence = task && { of: 'task', id: task.id, owner: task.owner, attempt: task.attempt };
    return task && store.save(fence, [save]);
  }),
  call('steerTask', [fc.array(steering, { maxLength: 3 })], (store, orders) =>
    Promise.all(orders.map((order) => store.steerTask(...order))),
  ),
  call('tasks', [taskQuery], (store, query) => store.tasks(query)),
  call('forgetReceipts', [receipt], (store, one) => store.forgetReceipts([one])),
  call('key', [fc.nat(9), fc.nat(9), fc.nat(9)], (store, n, at, time) =>
    at === 0
      ? store.releaseKey(`k${n}`)
      : store.claimKey({ id: `k${n}`, at, until: at + time + 1 }),
  ),
);

export const operations = (seed, count) => fc.sample(operation, { seed, numRuns: count });

const byId = (a, b) => a.id.localeCompare(b.id);

/** All that the operations can change. `after` is the id of the last task to leave out. */
export async function stateOf(store, after) {
  const runs = (await store.savedRuns()).sort(byId);
  const { tasks, waitingSince, starts, problems } = await store.inspect(true);
  return {
    tasks: await store.tasks({ ...ALL, after }),
    claims: (await store.poll()).claims.sort(byId),
    saves: await Promise.all(runs.map(async (key) => [key, await store.saves(key)])),
    // The records of one call may be in any order.
    history: (await store.runs(ALL)).sort(byId),
    receipts: (await store.receipts()).sort(),
    keys: (await store.keys()).sort(byId),
    tallies: [await store.tally(), await store.tally('g')],
    inspection: { tasks, waitingSince, starts },
    errors: problems.filter(({ level }) => level === 'error'),
  };
}
