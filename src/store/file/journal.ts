import { randomBytes } from 'node:crypto';
import { setImmediate, setTimeout } from 'node:timers/promises';
import { backOff, MAX_TRIES } from '../backoff.js';
import { type Entry, Ledger, type Outcome } from '../ledger/ledger.js';
import { keepDamagedCopy } from './damaged-copies.js';
import { prepareFolder, unless } from './folder.js';
import { DISCARDED, JournalFile } from './journal-file.js';
import { FORMAT_VERSION } from './lines.js';
import { type HeldJournal, journalPath, latestGeneration } from './names.js';
import { sortOldJournals } from './old-journals.js';
import { checkRewrite, countRewrite, forgetRewrites } from './rewrite-limit.js';
import { hasLiveDraft, removeObsolete, writeSuccessor } from './successor.js';

/** A journal is compacted once it has gained this much, and is twice the size of its state. */
const MIN_GROWTH = 2 * 1024 * 1024;
/** How long whoever sealed a journal gets to publish the next, before we do. */
const SUCCESSOR_WAIT_MS = 200;

/**
 * Follows the folder's current journal through compactions, upgrades, damage and deletion. Each of
 * these ends one file with a seal, after which no entry counts, and goes on in a successor.
 */
export class Journal {
  /** When the state was last written back from memory because its folder had been deleted. */
  restoredAt: number | null = null;
  private file: JournalFile | null = null;
  private readonly tag = randomBytes(6).toString('base64url');
  private recovering: Promise<void> | null = null;
  private compacting: Promise<void> | null = null;
  /** A compaction has sealed the journal, and is about to publish the next. */
  private publishing = false;
  /** The real size of a snapshot over the ledger's estimate of it. */
  private scale = 1;
  /** The size of the journal from which compacting is considered. */
  private compactAfter = 0;
  private readonly background = new Set<Promise<void>>();
  private closed = false;

  constructor(
    private readonly dir: string,
    /** Called after a damaged journal was replaced, another set aside, or a deleted folder restored. */
    private readonly onRepair: () => void,
    /** What to restore the state from, if the folder has none. */
    held?: HeldJournal,
  ) {
    if (held === undefined || latestGeneration(dir) > 0) return;
    const { generation, fd } = held;
    this.file = new JournalFile(journalPath(dir, generation), generation, this.tag, null, fd);
  }

  get ledger(): Ledger {
    return (this.file as JournalFile).ledger;
  }

  /** Whether it takes entries, as far as is known. */
  get isOpen(): boolean {
    return this.file !== null && !this.recovering && this.file.isWritable;
  }

  /** Reads what others wrote, and says whether that left it up to date and open. */
  catchUp(): boolean {
    const file = this.file as JournalFile;
    return this.isOpen && file.isAtPath() && file.readSome() && this.isOpen;
  }

  /** Reads what others wrote. Gives a promise only if that cannot be done at once. */
  refresh(): Promise<void> | undefined {
    if (this.closed) throw new Error(`The store in ${this.dir} has been closed`);
    if (this.recovering) return this.recovering.then(() => this.refresh());
    if (this.catchUp()) return undefined;
    this.recovering = this.recover().finally(() => {
      this.recovering = null;
    });
    return this.recovering;
  }

  /** Only while `isOpen`. */
  append<E extends Entry>(entry: E): Outcome<E> | typeof DISCARDED {
    const file = this.file as JournalFile;
    const outcome = file.append(entry);
    if (outcome === DISCARDED) return outcome;
    forgetRewrites(this.dir);
    if (file.offset > this.compactAfter) this.considerCompacting(file);
    return outcome;
  }

  sync(): Promise<void> {
    return (this.file as JournalFile).sync();
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.allSettled([this.recovering, this.compacting]);
    await Promise.all([...this.background, this.file?.close()]);
    this.file = null;
  }

  /** Reads to the end of the newest journal, and first writes one if none can take entries. */
  private async recover(): Promise<void> {
    for (let tries = 1; tries <= MAX_TRIES; tries++) {
      const { file } = this;
      if (file) {
        const atPath = file.isAtPath();
        while (!file.readSome()) await setImmediate();
        // An append settles whether that line is still being written or will never be whole.
        if (file.endsMidLine && !file.sealed) file.append({ type: 'set', patch: {} });
        if (atPath && file.isWritable) return;
        // If it is at its path, unsealed and whole, it is of an older format or is shared.
        if (atPath && !file.sealed && file.damage === null) await this.upgrade(file);
        else await this.replace(file);
      } else if (latestGeneration(this.dir) === 0) await this.publish(1, new Ledger(), null);
      // Opening a journal and going on to its successor is no retry, and needs no pause.
      if (tries > 2) await backOff(tries);
      this.openLatest();
    }
    const path = journalPath(this.dir, latestGeneration(this.dir));
    throw new Error(
      `${path} could not be read to its end in ${MAX_TRIES} tries. Check that it is a plain file, and that no other program changes its folder`,
    );
  }

  private async upgrade(file: JournalFile): Promise<void> {
    checkRewrite(this.dir);
    await this.rewrite(file);
    countRewrite(this.dir);
  }

  /** Sees to it that a journal which is sealed, damaged or deleted has a successor. */
  private async replace(file: JournalFile): Promise<void> {
    const isLatest = () => latestGeneration(this.dir) === file.number && file.isAtPath();
    if (file.damage && isLatest()) {
      checkRewrite(this.dir);
      keepDamagedCopy(this.dir, file);
      this.onRepair();
    }
    if (this.publishing) await this.compacting;
    const patience = file.sealed ? performance.now() + SUCCESSOR_WAIT_MS : 0;
    // Even a deleted file is sealed, since others may still be writing to it.
    file.seal();
    while (isLatest() && performance.now() < patience) await setTimeout(1);

    const follows = file.damage ? null : (file.header?.id ?? null);
    if (isLatest()) await this.publish(file.number + 1, file.ledger, follows);
    else if (latestGeneration(this.dir) === 0) {
      // Whoever finds the folder empty takes the first name, so that only one of them wins.
      await this.publish(1, file.ledger, follows);
      this.restoredAt = Date.now();
      this.onRepair();
    }
  }

  private async publish(generation: number, ledger: Ledger, follows: string | null): Promise<void> {
    checkRewrite(this.dir);
    prepareFolder(this.dir);
    const sealPrevious = () => {
      this.file?.sealAgain();
      return { tail: Buffer.alloc(0), follows };
    };
    const [snapshot, replaces] = [ledger.snapshot(), this.file?.inode];
    await writeSuccessor(this.dir, { generation, snapshot, replaces, sealPrevious });
    countRewrite(this.dir);
  }

  private openLatest(): void {
    const number = latestGeneration(this.dir);
    const path = journalPath(this.dir, number);
    const file = unless(['ENOENT'], () => new JournalFile(path, number, this.tag, this.file));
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
    // A whole successor of a whole journal is ordinary progress, whoever wrote it.
    if (this.file && number > this.file.number && file.ledger === this.file.ledger)
      forgetRewrites(this.dir);
    if (this.file) this.inBackground(this.file.close());
    this.file = file;
    this.compactAfter = (file.header?.snapshotEnd ?? 0) + MIN_GROWTH;
    this.inBackground(this.tidy());
  }

  private tidy(): Promise<void> {
    return removeObsolete(this.dir, () => {
      const { leftovers, setAside } = sortOldJournals(this.dir);
      if (setAside) this.onRepair();
      return leftovers;
    });
  }

  private considerCompacting(file: JournalFile): void {
    if (this.compacting || file.offset < 2 * this.scale * file.ledger.estimatedBytes) return;
    // If this attempt is put off or fails, the next comes after a little more growth.
    this.compactAfter = file.offset + MIN_GROWTH / 8;
    // The journal is whole if it fails, and a lasting fault shows at the next write.
    this.compacting = Promise.allSettled([this.compact(file)]).then(() => {
      this.compacting = null;
    });
  }

  /**
   * Writes a successor in the present format while work goes on, and stops writers only to copy
   * what came meanwhile. Gives the size of the snapshot.
   */
  private rewrite(file: JournalFile): Promise<number> {
    const { offset, ledger } = file;
    return writeSuccessor(this.dir, {
      generation: file.number + 1,
      snapshot: ledger.snapshot(),
      replaces: file.inode,
      sealPrevious: () => {
        if (file !== this.file || !file.isAtPath()) return null;
        file.seal();
        if (file.damage) return null;
        this.publishing = true;
        return { tail: file.bytes(offset, file.offset), follows: file.header?.id ?? null };
      },
    }).finally(() => {
      this.publishing = false;
    });
  }

  private async compact(file: JournalFile): Promise<void> {
    if (hasLiveDraft(this.dir)) return;
    const { estimatedBytes } = file.ledger;
    this.scale = Math.max(1, (await this.rewrite(file)) / estimatedBytes);
    // Not left to the next write, or a site that falls idle would keep both files.
    if (!this.closed) this.inBackground(Promise.resolve(this.refresh()));
    else await this.tidy();
  }

  /** Tidying that nobody waits for. What it leaves undone is done with the next journal. */
  private inBackground(work: Promise<void>): void {
    const done: Promise<void> = work.catch(() => {}).then(() => void this.background.delete(done));
    this.background.add(done);
  }
}
