// A killed process saves nothing more, but a request that it had sent can still reach the store.
// So the soak keeps a checkpoint of each attempt, and has it sent again once that attempt is over.
import { wrap } from './connections.mjs';

/** For a worker. It passes checkpoints to `keep`, and gives a function that sends one again. */
export function watchSaves(connections, keep, note) {
  let connection;
  const realSave = connections.save;
  wrap(connections, 'poll', function (real, ...args) {
    connection = this;
    return real(...args);
  });
  wrap(connections, 'save', (real, fence, saves) => {
    if (saves[0].note.state === 'begun') keep({ fence, saves });
    return real(fence, saves);
  });
  return async ({ fence, saves }) => {
    const isKept = await realSave.call(connection, fence, saves);
    note('lateSave', fence.id, isKept ? 'accepted' : 'refused');
  };
}

export class LateSaves {
  #byAttempt = new Map();

  /** The first of each attempt is kept, since it would set the run back the most. */
  keep(call) {
    const name = `${call.fence.id} ${attemptOf(call)}`;
    if (!this.#byAttempt.has(name)) this.#byAttempt.set(name, call);
  }

  /** Takes out those whose attempt the judge knows to be over. */
  *take(judge) {
    for (const [name, call] of this.#byAttempt) {
      if (!judge.isOver(call.fence.id, attemptOf(call))) continue;
      this.#byAttempt.delete(name);
      yield call;
    }
  }
}

const attemptOf = ({ saves }) => saves[0].note.attempt;
