import { randomBytes } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import { backOff, MAX_TRIES } from '../backoff.js';
import { type Entry, type Outcome, textIn } from '../ledger/entry.js';
import type { Ledger } from '../ledger/ledger.js';
import { Compactor } from './compactor.js';
import { Eraser } from './eraser.js';
import { hasRoom, noRoom, unless } from './folder.js';
import { type Appended, DISCARDED, JournalFile } from './journal-file.js';
import { FORMAT_VERSION } from './lines.js';
import { type HeldJournal, journalPath, latestGeneration } from './names.js';
import { removeObsolete } from './obsolete.js';
import { leftoverJournals, setAsideOldJournals } from './old-journals.js';
import { Replacer } from './replacer.js';
import { forgetRewrites } from './rewrite-limit.js';

/** How much of a transaction is written between two turns of the event loop. */
const SLICE_BYTES = 256 * 1024;

/**
 * Follows the folder's current journal through compactions, upgrades, damage and deletion. Each of
 * these ends one file with a seal, after which no entry counts, and goes on in the next.
 */
export class Journal {
  private file: JournalFile | null = null;
  private readonly tag = randomBytes(6).toString('base64url');
  private recovering: Promise<void> | null = null;
  private readonly compactor: Compactor;
  private readonly replacer: Replacer;
  private readonly eraser = new Eraser(
    () => this.holdsDroppedSecret,
    () => this.eraseDroppedSecret(),
  );
  private readonly background = new Set<Promise<void>>();
  private closed = false;

  constructor(
    private readonly dir: string,
    /** Called after a damaged journal was replaced, another set aside, or a deleted folder restored. */
    private readonly onRepair: () => void,
    /** What to restore the state from, if the folder has none. */
    held?: HeldJournal,
  ) {
    this.compactor = new Compactor(dir, async () => {
      // Going on to the new journal deletes the old one. If that were left to the next write, a
      // site that falls idle would keep both files.
      if (!this.closed) this.inBackground(Promise.resolve(this.refresh()));
      else await this.tidy();
    });
    this.replacer = new Replacer(dir, this.compactor, onRepair);
    if (held === undefined || latestGeneration(dir) > 0) return;
    const { generation, fd } = held;
    this.file = new JournalFile(journalPath(dir, generation), generation, this.tag, fd);
  }

  get restoredAt(): number | null {
    return this.replacer.restoredAt;
  }

  get ledger(): Ledger {
    return (this.file as JournalFile).ledger;
  }

  /** Whether it takes entries, as far as is known. */
  get isOpen(): boolean {
    // Once it is closing, the number of its descriptor may stand for some other file.
    if (this.closed || this.recovering || this.file === null) return false;
    return this.file.isWritable && !this.file.isBusy;
  }

  /** Reads what others wrote, and says whether that left it up to date and open. */
  catchUp(): boolean {
    const file = this.file as JournalFile;
    return this.isOpen && file.isAtPath() && file.readSome() && this.isOpen;
  }

  /** Reads what others wrote. Gives a promise only if that cannot be done at once. */
  refresh(): Promise<void> | undefined {
    this.refuseIfClosed();
    if (this.recovering) return this.recovering.then(() => this.refresh());
    if (this.catchUp()) return undefined;
    this.recovering = this.recover().finally(() => {
      this.recovering = null;
    });
    return this.recovering;
  }

  /** Only while `isOpen`. */
  append<E extends Entry>(entry: E): Appended<E> | Promise<Appended<E>> {
    const file = this.file as JournalFile;
    const outcome = file.append(entry);
    if (outcome !== DISCARDED && !(outcome instanceof Promise)) this.tookEntry(file);
    return outcome;
  }

  /** Writes the entries as one transaction, in slices between which other work goes on. */
  async appendAll<E extends Entry>(
    entries: readonly E[],
  ): Promise<Outcome<E>[] | typeof DISCARDED> {
    await this.refresh();
    const file = this.file as JournalFile;
    // What a transaction writes in vain takes up room until the next compaction.
    if (!hasRoom(this.dir, textIn(entries))) throw noRoom(file.path);
    const transaction = file.transactions.begin(entries);
    try {
      let bytes = 0;
      for (const line of transaction.lines) {
        bytes += file.write(line);
        if (bytes < SLICE_BYTES) continue;
        bytes = 0;
        await setImmediate();
        await this.refresh();
        if (file !== this.file) break;
      }
      await this.refresh();
    } finally {
      transaction.end();
    }
    if (transaction.outcomes.length < entries.length) return DISCARDED;
    this.tookEntry(this.file as JournalFile);
    return transaction.outcomes;
  }

  sync(): Promise<void> {
    this.refuseIfClosed();
    return (this.file as JournalFile).sync();
  }

  async close(): Promise<void> {
    await this.eraser.close();
    this.closed = true;
    await Promise.allSettled([this.recovering, this.compactor.running]);
    await Promise.all([...this.background, this.file?.close()]);
    this.file = null;
  }

  private refuseIfClosed(): void {
    if (this.closed) throw new Error(`The store in ${this.dir} has been closed`);
  }

  private tookEntry(file: JournalFile): void {
    forgetRewrites(this.dir);
    this.compactor.consider(file);
    this.eraser.consider();
  }

  private get holdsDroppedSecret(): boolean {
    return this.ledger.droppedSecret > 0;
  }

  private async eraseDroppedSecret(): Promise<void> {
    // A compaction that is under way, or another process, may have seen to it.
    await this.compactor.running;
    await this.refresh();
    if (!this.holdsDroppedSecret) return;
    this.compactor.start(this.file as JournalFile);
    await this.compactor.running;
    await this.refresh();
  }

  /** Reads to the end of the newest journal, and first writes one if none can take entries. */
  private async recover(): Promise<void> {
    for (let tries = 1; tries <= MAX_TRIES; tries++) {
      const { file } = this;
      if (file) {
        const atPath = file.isAtPath();
        await file.readToEnd();
        // The last line may be torn, or still being written. Appends are atomic, so an empty entry
        // behind it settles which.
        if (file.endsMidLine && !file.sealed) await file.append({ type: 'set', patch: {} });
        if (atPath && file.isWritable) return;
        // If it is at its path, unsealed and whole, it is of an older format or is shared.
        if (atPath && !file.sealed && !file.isDamaged) await this.replacer.upgrade(file);
        else await this.replacer.replace(file);
      } else if (latestGeneration(this.dir) === 0) await this.replacer.create();
      // Opening a journal and going on to the next is no retry, and needs no pause.
      if (tries > 2) await backOff(tries);
      this.openLatest();
    }
    const path = journalPath(this.dir, latestGeneration(this.dir));
    throw new Error(
      `${path} could not be read to its end in ${MAX_TRIES} tries. Check that it is a plain file, and that no other program changes its folder`,
    );
  }

  private openLatest(): void {
    const number = latestGeneration(this.dir);
    const path = journalPath(this.dir, number);
    const file = unless(['ENOENT'], () => new JournalFile(path, number, this.tag));
    if (file === undefined) return;
    // A stalled writer may have published an old number again. The highest is always genuine.
    const superseded = latestGeneration(this.dir) !== number;
    const { version } = file;
    if (superseded || version > FORMAT_VERSION) {
      this.inBackground(file.close());
      if (superseded) return;
      throw new Error(
        `${path} has format version ${version}, and this visitcron reads up to version ${FORMAT_VERSION}. Upgrade visitcron`,
      );
    }
    const resumes = this.file !== null && file.resumeFrom(this.file);
    // A usable journal that follows a whole one is ordinary progress, whoever wrote it.
    const isNewer = resumes && number > (this.file as JournalFile).number;
    if (isNewer && file.isAtPath() && file.isWritable) forgetRewrites(this.dir);
    if (this.file) this.inBackground(this.file.close());
    this.file = file;
    this.compactor.follow(file);
    this.inBackground(this.tidy());
  }

  private tidy(): Promise<void> {
    return removeObsolete(this.dir, () => {
      if (setAsideOldJournals(this.dir)) this.onRepair();
      return leftoverJournals(this.dir);
    });
  }

  /** Tidying that nobody waits for. What it leaves undone is done with the next journal. */
  private inBackground(work: Promise<void>): void {
    const done: Promise<void> = work.catch(() => {}).then(() => void this.background.delete(done));
    this.background.add(done);
  }
}
