import { LEASE_MS, type Store } from './contract.js';
import { LedgerConnection } from './ledger/connection.js';
import { Ledger } from './ledger/ledger.js';
import type { LedgerStorage } from './ledger/storage.js';

/** A store that lasts as long as the process. Crons that are given the same one share its state. */
export function memoryStore(): Store {
  const ledger = new Ledger();
  const leases = new Map<string, { catalog: string; at: number }>();

  return {
    async connect(member) {
      const storage: LedgerStorage = {
        location: 'memory',
        ledger,
        refresh: () => undefined,
        commit(make) {
          const entry = make(ledger);
          return entry && ledger.apply(entry);
        },
        sync: () => undefined,
        problems: () => [],
        async renew(catalog) {
          leases.set(member.id, { catalog, at: performance.now() });
        },
        async members() {
          return Array.from(leases, ([id, { catalog, at }]) => ({
            id,
            catalog,
            expired: performance.now() - at > LEASE_MS,
          }));
        },
        async close() {
          leases.delete(member.id);
        },
      };
      await storage.renew('');
      return new LedgerConnection(storage, member);
    },
  };
}
