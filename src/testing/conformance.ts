import type { Connection, Store } from '../store/contract.js';
import { bulkCases } from './conformance/bulk.js';
import { debounceCases } from './conformance/debounce.js';
import { enqueueCases } from './conformance/enqueue.js';
import { groupCases } from './conformance/groups.js';
import { handOverCases } from './conformance/hand-over.js';
import { historyCases } from './conformance/history.js';
import { jobCases } from './conformance/jobs.js';
import { keyCases } from './conformance/keys.js';
import { limitCases } from './conformance/limits.js';
import { memberCases } from './conformance/members.js';
import { noteCases } from './conformance/notes.js';
import { queryCases } from './conformance/queries.js';
import { restoreCases } from './conformance/restore.js';
import { saveCases } from './conformance/saves.js';
import { steerCases } from './conformance/steer.js';
import { textCases } from './conformance/text.js';

const CASES = {
  ...memberCases,
  ...jobCases,
  ...enqueueCases,
  ...handOverCases,
  ...steerCases,
  ...bulkCases,
  ...debounceCases,
  ...limitCases,
  ...noteCases,
  ...saveCases,
  ...groupCases,
  ...historyCases,
  ...queryCases,
  ...keyCases,
  ...restoreCases,
  ...textCases,
};

/**
 * Declares one test for each promise of the store contract. `test` is any runner's function, and
 * `makeStore` gives a new, empty store each time. One case waits out a lease, so allow 30 s a test.
 */
export function storeConformance(
  test: (name: string, body: () => Promise<void>) => unknown,
  makeStore: () => Store | Promise<Store>,
): void {
  for (const [name, body] of Object.entries(CASES)) {
    test(name, async () => {
      const store = await makeStore();
      const open = new Set<Connection>();
      const connect = async (id: string) => {
        const connection = await store.connect({ id });
        open.add(connection);
        return connection;
      };
      const close = (connection: Connection) => {
        open.delete(connection);
        return connection.close();
      };
      try {
        await body({ a: await connect('a'), b: await connect('b'), connect, close });
      } finally {
        await Promise.all([...open].map(close));
      }
    });
  }
}
