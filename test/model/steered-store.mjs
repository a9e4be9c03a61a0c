import { memoryStore } from '../../src/tools.ts';

const OPERATIONS = [
  'poll',
  'updateJobs',
  'enqueue',
  'enqueueAll',
  'handOver',
  'save',
  'renew',
  'members',
];

/**
 * A store whose next call of an operation the test can take over. `handle` gets a function that
 * makes the real call.
 */
export function steered(store = memoryStore()) {
  const waiting = [];
  return {
    next(name, handle, matches = () => true) {
      waiting.push({ name, handle, matches });
    },
    async connect(member) {
      const connection = await store.connect(member);
      for (const name of OPERATIONS) {
        const real = connection[name].bind(connection);
        connection[name] = (...args) => {
          const index = waiting.findIndex((call) => call.name === name && call.matches(...args));
          if (index < 0) return real(...args);
          return waiting.splice(index, 1)[0].handle(() => real(...args));
        };
      }
      return connection;
    },
  };
}

export async function loseReply(call) {
  await call();
  throw new Error('The reply was lost');
}
