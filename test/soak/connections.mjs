// Reaches the stores' connections from outside the product, to watch them or to spoil them.
import { memoryStore } from '../../src/tools.ts';

const sample = await memoryStore().connect({ id: 'sample' });
await sample.close();
/** The file store and the memory store share the class that has the contract's operations. */
export let ledgerConnections = sample;
while (!Object.hasOwn(ledgerConnections, 'handOver')) {
  ledgerConnections = Object.getPrototypeOf(ledgerConnections);
}

/** Loaded only when asked for, as it would slow the start of each process on files. */
export const sqlConnections = async () =>
  (await import('../../src/store/sql/connection.ts')).SqlConnection.prototype;

/** `around` is given the real method, then the arguments of each call, and has the call's `this`. */
export function wrap(prototype, name, around) {
  const real = prototype[name];
  if (!real) throw new Error(`The soak needs the method ${name}, which is gone`);
  prototype[name] = function (...args) {
    return around.call(this, real.bind(this), ...args);
  };
}
