import type { Reporter } from '../engine/reporter.js';
import type { StoreFault } from '../engine/store-fault.js';
import type { Connection } from '../store/contract.js';
import { fileStore } from '../store/file/store.js';
import type { Facade } from './facade.js';
import type { IdleCache } from './idle-cache.js';

interface Connecting {
  facade: Facade;
  me: string;
  stateDir: string | null;
  idleCache: IdleCache | null;
  reporter: Reporter;
  fault: StoreFault;
}

/** Connects to the site's store. */
export async function connect(setup: Connecting): Promise<Connection> {
  const { facade, me, idleCache, reporter, fault } = setup;
  const { store } = facade.options;
  const dir = setup.stateDir as string;
  const own =
    store ?? fileStore(dir, (problem) => reporter.problem(problem), idleCache?.heldJournal);
  const connection = await own.connect({ id: me });
  fault.locate(connection.location);
  return connection;
}
