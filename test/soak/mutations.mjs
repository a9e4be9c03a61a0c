// Faults that are put into the stores, or the gate, to show that the checks can fail. Those of
// saves, limits, debounce and `enqueueMany` work on any store, and the rest on the file and memory
// stores.
import { Gate } from '../../src/gate.ts';
import { ledgerConnections as connections, wrap } from './connections.mjs';

/** `spoil` changes each update of a job before it is stored. */
function spoilUpdates(spoil) {
  wrap(connections, 'updateJobs', (real, updates, ...rest) => {
    updates.forEach(spoil);
    return real(updates, ...rest);
  });
}

/** `spoil` gives what the store is told in place of each handler's limit. */
function spoilLimits(store, spoil) {
  wrap(store, 'handOver', (real, ends, want) => {
    const limits = Object.entries(want?.limits ?? {}).map(([kind, one]) => [kind, spoil(one)]);
    return real(ends, want && { ...want, limits: Object.fromEntries(limits) });
  });
}

/** `debounce` takes the place of each debounced task's own terms. */
function spoilDebounce(store, debounce) {
  const spoil = (terms) => (terms?.debounce ? { ...terms, debounce } : terms);
  wrap(store, 'enqueue', (real, task, terms, ...rest) => real(task, spoil(terms), ...rest));
  wrap(store, 'enqueueAll', (real, additions, ...rest) =>
    real(
      additions.map((one) => ({ ...one, terms: spoil(one.terms) })),
      ...rest,
    ),
  );
}

export const MUTATIONS = {
  /** A claim that lost to another process is reported as won. */
  'claim-check': () =>
    wrap(connections, 'updateJobs', async (real, updates, ...rest) => {
      const versions = await real(updates, ...rest);
      return updates.map((update, i) => versions[i] ?? (update.setup ? null : update.version + 1));
    }),
  /** A file that a dead process was taking is added again. */
  receipts: () =>
    wrap(connections, 'enqueue', (real, task, terms, ...rest) =>
      real(task, { ...terms, receipt: undefined }, ...rest),
    ),
  /** A task does not wait for the one before it in its group. */
  groups: () =>
    wrap(connections, 'enqueue', (real, task, ...rest) => real({ ...task, group: null }, ...rest)),
  /** An interrupted task is not tried again. */
  rescue: () =>
    wrap(connections, 'handOver', (real, ends, ...rest) => {
      const drop = (end) => (end.run?.status === 'interrupted' ? { ...end, next: null } : end);
      return real(ends.map(drop), ...rest);
    }),
  /** A changed schedule drops the slots that were owed. */
  owed: () =>
    spoilUpdates(({ setup }) => {
      if (setup) setup.owed = [];
    }),
  /** A changed schedule starts from now, whatever was due. */
  'due-slot': () =>
    spoilUpdates(({ setup, progress }) => {
      if (setup?.owed.length && progress) progress.cursor = setup.owed.splice(0).at(-1).until;
    }),
  /** A slot that fails for good is not kept. */
  'failed-slots': () =>
    spoilUpdates(({ setup }) => {
      if (setup) setup.failedSlots = undefined;
    }),
  /** A job's failure is known only for as long as it is the last run. */
  failure: () =>
    spoilUpdates(({ progress }) => {
      if (progress) progress.failure = undefined;
    }),
  /** `retryFailed` leaves out the oldest slot. */
  replay: () =>
    spoilUpdates(({ progress }) => {
      if (progress?.replay) progress.replay.after++;
    }),
  /** A renamed job runs its earlier slots under its new id. */
  'former-ids': () =>
    spoilUpdates(({ setup }) => {
      if (setup) setup.formerIds = undefined;
    }),
  /** A one-off is forgotten once it has run. */
  memo: () =>
    spoilUpdates(({ setup }) => {
      if (setup?.made) setup.made.memo = undefined;
    }),
  /** A task that fails for good is thrown away. */
  'failed-tasks': () =>
    wrap(connections, 'handOver', (real, ends, ...rest) => {
      const drop = (end) => (end.next?.state === 'failed' ? { ...end, next: null } : end);
      return real(ends.map(drop), ...rest);
    }),
  /** `health()` is not told of the tasks that have failed. */
  'failed-count': () =>
    wrap(connections, 'inspect', async (real, ...args) => {
      const inspection = await real(...args);
      return { ...inspection, tasks: { ...inspection.tasks, failed: 0 } };
    }),
  /** Every third save is confirmed and not written. */
  'lost-saves': (store) => {
    let calls = 0;
    wrap(store, 'save', async (real, ...args) => ++calls % 3 === 0 || real(...args));
  },
  /** A save is written whoever holds the run. */
  'save-fence': (store) =>
    wrap(store, 'save', async function (real, { of, id, ...fence }, saves) {
      if (!(await real({ of, id, ...fence }, saves))) {
        await this.restore({ saves: [{ run: { of, id }, saves }] });
      }
      return true;
    }),
  /** A step is read back as finished, though it had only made a checkpoint. */
  'begun-steps': (store) =>
    wrap(store, 'saves', async (real, ...args) => {
      const finish = ({ note, ...save }) => ({ ...save, note: { ...note, state: 'done' } });
      return (await real(...args)).map(finish);
    }),
  /** A rate allows one start too many. */
  rate: (store) =>
    spoilLimits(store, ({ rate, ...limit }) => ({
      ...limit,
      rate: rate && { ...rate, count: rate.count + 1 },
    })),
  /** A concurrency limit allows one run too many. */
  concurrency: (store) =>
    spoilLimits(store, ({ concurrency, ...limit }) => ({
      ...limit,
      concurrency: concurrency && concurrency + 1,
    })),
  /** A debounced enqueue is dropped if its id is in the queue. */
  debounce: (store) => spoilDebounce(store, undefined),
  /** Further enqueues put a debounced task off for ever. */
  'max-wait': (store) => spoilDebounce(store, { maxWait: null }),
  /** Each task of an `enqueueMany` is a write of its own. */
  'one-by-one': (store) =>
    wrap(store, 'enqueueAll', async function (_real, additions) {
      const answers = [];
      for (const { task, terms, idIsNew } of additions)
        answers.push(await this.enqueue(task, terms, idIsNew));
      return answers;
    }),
  /** An `enqueueMany` of plain tasks fails after it has written all but its last. */
  'cut-batch': (store) =>
    wrap(store, 'enqueueAll', async (real, additions, ...rest) => {
      if (additions.length < 2 || additions[0].task.kind !== 'handler:run')
        return real(additions, ...rest);
      await real(additions.slice(0, -1), ...rest);
      throw new Error('The batch was cut');
    }),
  /** The gate opens only for its regular look. */
  gate: () => wrap(Gate.prototype, 'setDueAt', (real) => real(Infinity)),
};

/** `store` is the prototype of the connections whose saves are spoiled. */
export function mutate(name, store = connections) {
  if (!Object.hasOwn(MUTATIONS, name)) {
    throw new Error(`There is no mutation "${name}". Choose from ${Object.keys(MUTATIONS)}`);
  }
  MUTATIONS[name](store);
}
