import { settled } from './watchdog.mjs';

/** Far more than any test here needs between two turns of the event loop. */
const MOST_CALLS_IN_A_TURN = 2000;

/** Sends every operation through `around(name, args, call)`, also those added to the contract later. */
export function intercepted(store, around) {
  const get = (connection, name) => {
    const value = connection[name];
    if (typeof value !== 'function') return value;
    return (...args) => around(name, args, () => value.apply(connection, args));
  };
  return { connect: async (member) => new Proxy(await store.connect(member), { get }) };
}

/**
 * Lists the operations in `calls`, and catches a caller that loops. From then on every operation
 * rejects, which ends the loop and lets the test clean up.
 */
export function watched(store) {
  const calls = [];
  let mostCalls = Infinity;
  let inThisTurn = 0;
  let loop = null;
  let report;
  const looped = new Promise((_, reject) => {
    report = reject;
  });
  looped.catch(() => {});

  function caught(message) {
    loop = new Error(`${message} (${calls.slice(-4).join(', ')})`);
    report(loop);
  }

  const { connect } = intercepted(store, (name, _args, call) => {
    if (loop) return Promise.reject(loop);
    calls.push(name);
    if (inThisTurn++ === 0) {
      setImmediate(() => {
        inThisTurn = 0;
      });
    }
    if (inThisTurn === MOST_CALLS_IN_A_TURN) {
      caught(`The event loop is frozen: ${inThisTurn} store calls in one turn`);
    } else if (calls.length > mostCalls) caught('Too many store calls');
    return call();
  });

  /** Rejects if `work` hangs, freezes the event loop, or makes more than `most` calls. */
  async function guard(work, what, { most = Infinity, patience } = {}) {
    mostCalls = calls.length + most;
    try {
      return await settled(Promise.race([looped, work]), what, patience);
    } finally {
      mostCalls = Infinity;
    }
  }
  return { connect, calls, guard };
}
