import { existsSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import type { Connection, Store } from '../store/contract.js';
import { livingMembers } from '../store/migrate/checks.js';
import { type CopyReport, migrate as copy } from '../store/migrate.js';
import { Pickup, type PickupEngine } from './pickup.js';

export interface MigrationReport extends CopyReport {
  /** How many of the tasks had spilled into the source's folder. */
  spilled: number;
}

/**
 * Copies all state to another store and checks the copy. After an interruption, calling it again
 * goes on from what the target has.
 *
 * Tasks that spilled into a file store's own folder first join its queue. Left as files, they would
 * be lost to a site that leaves the folder, or run twice if it kept the folder and had copies too.
 */
export async function migrate(from: Store, to: Store): Promise<MigrationReport> {
  let spilled = 0;
  const report = await copy(from, to, async (source, member) => {
    spilled = await takeSpilled(source, member);
  });
  return { ...report, spilled };
}

/** Moves the tasks that spilled into a store's folder to its queue. With `root`, all documents. */
export async function takeSpilled(store: Connection, me: string, root?: string): Promise<number> {
  const dir = join(store.location, 'pickup');
  if (!isAbsolute(dir) || !existsSync(dir)) return 0;
  const isAlive = async (id: string) => (await livingMembers(store)).has(id);
  const engine: PickupEngine = {
    me,
    now: Date.now,
    store,
    poller: { poll: async () => {} },
    members: { isAlive },
    // A file that is rejected gets a note of its own.
    reporter: { problem() {}, emit() {} },
  };
  const pickup = new Pickup(engine, dir, { root: root ?? process.cwd(), maxTaskBytes: Infinity });
  const { inbox } = pickup;
  await inbox.list();
  // Other documents are read by the site, which has their root and their limit.
  const taken = await pickup.collect(Infinity, root === undefined);
  await inbox.list();
  if (inbox.spilled.size === 0 && !pickup.isTakingSpills) return taken;
  throw new Error(
    `A process is using the spilled tasks in ${dir}. Stop the site and its workers, then migrate again.`,
  );
}
