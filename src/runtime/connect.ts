import type { Reporter } from '../engine/reporter.js';
import type { StoreFault } from '../engine/store-fault.js';
import type { Problem } from '../model/problem.js';
import type { Connection } from '../store/contract.js';
import { hasStore } from '../store/file/location.js';
import { fileStore } from '../store/file/store.js';
import type { Host } from './host.js';
import type { IdleCache } from './idle-cache.js';

interface Connecting {
  host: Host;
  me: string;
  stateDir: string | null;
  idleCache: IdleCache | null;
  reporter: Reporter;
  fault: StoreFault;
}

/** Connects to the site's store. `problems` are what an owner should know of a new, empty one. */
export async function connect(
  setup: Connecting,
): Promise<{ connection: Connection; problems: Problem[] }> {
  const { host, me, idleCache, reporter, fault } = setup;
  const { store } = host.options;
  const dir = setup.stateDir as string;
  const isNew = !store && !hasStore(dir);
  const own = store ?? fileStore(dir, (problem) => reporter.problem(problem));
  const connection = await own.connect({ id: me });
  fault.locate(connection.location);

  const problems: Problem[] = [];
  if (isNew && idleCache?.wasUsed) {
    const message =
      'The store was deleted before this process had read it, so jobs start afresh. To keep its toggles, edits and tasks, restore the folder from a backup.';
    problems.push({ level: 'warning', kind: 'store', file: dir, message });
  }
  return { connection, problems };
}
