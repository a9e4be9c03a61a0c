import type { Problem } from '../../model/problem.js';
import type { Connection } from '../contract.js';
import type { Entry, Outcome } from './entry.js';
import type { Ledger } from './ledger.js';

/** Where a ledger's entries go: all that the memory store and the file store do differently. */
export interface LedgerStorage
  extends Pick<Connection, 'location' | 'renew' | 'members' | 'close'> {
  /** It is replaced when the state has to be read afresh. */
  readonly ledger: Ledger;

  /** Brings `ledger` up to date. This and the next two give a promise only if they must wait. */
  refresh(): Promise<void> | undefined;

  /**
   * Makes an entry from an up-to-date ledger, then writes and applies it. `make` may be called
   * more than once. If it gives null, nothing is written. With `locked`, processes take turns,
   * which is for entries that would often lose a race.
   */
  commit<E extends Entry>(
    make: (ledger: Ledger) => E | null,
    locked: boolean,
  ): Promise<Outcome<E> | null> | Outcome<E> | null;

  /** Resolves when all that was committed is on disk. */
  sync(): Promise<void> | undefined;

  problems(): Problem[];
}
