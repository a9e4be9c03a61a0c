import { LEASE_MS, type Store } from './contract.js';
import { LedgerConnection } from './ledger/connection.js';
import type { Entry } from './ledger/entry.js';
import { Ledger } from './ledger/ledger.js';

/** A store that lasts as long as the process. Crons that are given the same one share its state. */
export function memoryStore(): Store {
  const ledger = new Ledger();
  const leases = new Map<string, { catalog: string; activity?: string; at: number }>();

  class MemoryConnection extends LedgerConnection {
    async renew(catalog: string, activity?: string) {
      leases.set(this.member.id, { catalog, ...(activity && { activity }), at: performance.now() });
    }

    async members() {
      const expiry = performance.now() - LEASE_MS;
      return Array.from(leases, ([id, { at, ...said }]) => ({ id, ...said, expired: at < expiry }));
    }

    override async close() {
      await super.close();
      leases.delete(this.member.id);
    }

    protected async read() {
      return ledger;
    }

    protected commit<E extends Entry>(make: (ledger: Ledger) => E | null) {
      const entry = make(ledger);
      return entry && ledger.apply(entry);
    }

    protected async commitAll<E extends Entry>(entries: readonly E[]) {
      return entries.map((entry) => ledger.apply(entry));
    }
  }

  return {
    async connect(member) {
      const connection = new MemoryConnection('memory', member);
      await connection.renew('');
      return connection;
    },
  };
}
