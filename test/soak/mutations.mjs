// Faults that are put into the stores, or the gate, to show that the checks can fail. Those of
// saves work on any store, and the rest on the file and memory stores.
import { Gate } from '../../src/gate.ts';
import { ledgerConnections as connections, wrap } from './connections.mjs';

/** `spoil` changes each update of a job before it is stored. */
function spoilUpdates(spoil) {
  wrap(connections, 'updateJobs', (real, updates, ...rest) => {
    updates.forEach(spoil);
    return real(updates, ...rest);
  });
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
