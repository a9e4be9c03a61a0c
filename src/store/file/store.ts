import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expandDataFolder } from '../../definitions/data-folder.js';
import { heldCodes } from '../../model/held-files.js';
import type { Problem } from '../../model/problem.js';
import { backOff, MAX_TRIES } from '../backoff.js';
import type { Member, MemberState, Store } from '../contract.js';
import { LedgerConnection } from '../ledger/connection.js';
import type { Entry, Outcome } from '../ledger/entry.js';
import type { Ledger } from '../ledger/ledger.js';
import { damageReports } from './damaged-copies.js';
import { unless } from './folder.js';
import { Journal } from './journal.js';
import { DISCARDED } from './journal-file.js';
import { Lock } from './lock.js';
import type { HeldJournal } from './names.js';
import { setAsideOldJournals, setAsideReports } from './old-journals.js';
import { Presence } from './presence.js';

/** After this many tries a write goes on without the lock. */
const LOCKED_TRIES = 3;
const RESTORE_REPORTED_MS = 3600_000;
const WEB_FOLDER = /[\\/](public_html|httpdocs|htdocs|wwwroot|public|static|html)([\\/]|$)/i;

/**
 * A store in a folder, which any number of processes on one machine may share. If the folder has
 * been deleted, its state is written back from `held`.
 */
export function fileStore(
  dir: string,
  report: (problem: Problem) => void = () => {},
  held?: HeldJournal,
): Store {
  const location = resolve(expandDataFolder(dir, process.cwd()));
  return { connect: (member) => new FileConnection(location, member, report, held).open() };
}

class FileConnection extends LedgerConnection {
  private readonly journal: Journal;
  private readonly lock: Lock;
  private readonly presence: Presence;

  constructor(
    location: string,
    member: Member,
    report: (problem: Problem) => void,
    held?: HeldJournal,
  ) {
    super(location, member);
    const onRepair = () => {
      for (const problem of this.problems()) if (problem.kind === 'store') report(problem);
    };
    this.journal = new Journal(location, onRepair, held);
    this.lock = new Lock(location);
    this.presence = new Presence(location, member.id);
  }

  async open(): Promise<this> {
    try {
      await this.read();
      await this.renew('');
      await this.members();
      return this;
    } catch (error) {
      await this.close().catch(() => {});
      throw error;
    }
  }

  protected async read(): Promise<Ledger> {
    await this.journal.refresh();
    return this.journal.ledger;
  }

  protected commit<E extends Entry>(make: (ledger: Ledger) => E | null, locked: boolean) {
    // Within a turn under the lock, the journal was read when the turn began and after each write.
    const ready = locked ? this.lock.held && this.journal.isOpen : this.journal.catchUp();
    const outcome = ready ? this.append(make) : DISCARDED;
    if (outcome instanceof Promise)
      return outcome.then((late) =>
        late === DISCARDED ? this.commitWhenReady(make, locked) : late,
      );
    // Null may come from a ledger that is behind, so `make` is asked again after a fresh read.
    return outcome === DISCARDED || outcome === null ? this.commitWhenReady(make, locked) : outcome;
  }

  protected commitAll<E extends Entry>(entries: readonly E[]): Promise<Outcome<E>[]> {
    return this.untilWritten(() => this.journal.appendAll(entries));
  }

  protected override sync(): Promise<void> {
    return this.journal.sync();
  }

  async renew(catalog: string, activity?: string): Promise<void> {
    this.presence.renew(catalog, activity);
  }

  async members(): Promise<MemberState[]> {
    return this.presence.members();
  }

  protected override problems(): Problem[] {
    // Nothing else tells a running process that a journal was copied in beside its own.
    unless(['EACCES', 'EPERM', 'EROFS', ...heldCodes()], () => setAsideOldJournals(this.location));
    const problems = [...damageReports(this.location), ...setAsideReports(this.location)];
    const note = (kind: Problem['kind'], message: string) =>
      problems.push({ level: 'warning', kind, file: this.location, message });
    if (Date.now() - (this.journal.restoredAt ?? -Infinity) < RESTORE_REPORTED_MS) {
      note(
        'store',
        'The state was deleted while in use, and has been written back by a running process.',
      );
    }
    if (!existsSync(join(this.location, '.htaccess'))) {
      note(
        'exposed',
        'The state folder has no .htaccess, which is written only to a folder that holds nothing else. Give stateDir a folder of its own.',
      );
    } else if (WEB_FOLDER.test(this.location)) {
      note(
        'exposed',
        'The state folder looks web-served, and only Apache and LiteSpeed obey its .htaccess. Move it out of the document root, and set stateDir.',
      );
    }
    return problems;
  }

  override async close(): Promise<void> {
    await super.close();
    await this.journal.close();
    this.lock.drop();
    this.presence.leave();
  }

  private append<E extends Entry>(make: (ledger: Ledger) => E | null) {
    const entry = make(this.journal.ledger);
    return entry && this.journal.append(entry);
  }

  private commitWhenReady<E extends Entry>(
    make: (ledger: Ledger) => E | null,
    locked: boolean,
  ): Promise<Outcome<E> | null> {
    return this.untilWritten<Outcome<E> | null>(async (tries) => {
      await this.journal.refresh();
      // While we wait for the lock, busy writers may add more than can be read at once.
      if (locked && tries <= LOCKED_TRIES) await this.lock.take();
      return this.journal.catchUp() ? this.append(make) : DISCARDED;
    });
  }

  private async untilWritten<T>(write: (tries: number) => Promise<T | typeof DISCARDED>) {
    for (let tries = 1; tries <= MAX_TRIES; tries++) {
      const outcome = await write(tries);
      if (outcome !== DISCARDED) return outcome;
      if (tries > 1) await backOff(tries);
    }
    throw new Error(
      `The journal in ${this.location} was sealed or changed before each of ${MAX_TRIES} tries to write to it. Check that no other program changes that folder`,
    );
  }
}
