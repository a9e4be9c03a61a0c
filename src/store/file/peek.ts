import type { Ledger } from '../ledger/ledger.js';
import { isAlive } from '../member.js';
import { JournalFile } from './journal-file.js';
import { journalPath, latestGeneration } from './names.js';
import { Presence } from './presence.js';

// Looks at another site's store. Connecting to it would upgrade its format, and count as a use.

/** The file is closed afterwards, so tasks can be counted and not read. */
export async function readLedger(dir: string): Promise<Ledger> {
  const generation = latestGeneration(dir);
  const file = new JournalFile(journalPath(dir, generation), generation, '');
  try {
    await file.readToEnd();
    return file.ledger;
  } finally {
    await file.close();
  }
}

/** The members whose processes are alive. */
export function usersOf(dir: string): string[] {
  const members = new Presence(dir, '').members();
  return members.filter(isAlive).map(({ id }) => id);
}

/** The zone that the site last ran in, if the folder has a store that can be read. */
export async function storedZone(dir: string): Promise<string | undefined> {
  const ledger = await readLedger(dir).catch(() => undefined);
  return ledger?.settings.timezone;
}
