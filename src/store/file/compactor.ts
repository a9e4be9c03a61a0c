import type { Draft } from './draft.js';
import { hasRoom } from './folder.js';
import type { JournalFile } from './journal-file.js';
import { writeNextJournal } from './next-journal.js';
import { hasLiveDraft, removeObsolete } from './obsolete.js';

/** A journal is compacted once it has gained this much, and is twice the size of its state. */
const MIN_GROWTH = 2 * 1024 * 1024;
const SLICE_BYTES = 256 * 1024;
/** How often it catches up with busy writers before it seals the journal and copies the rest. */
const COPY_ROUNDS = 3;

/** Replaces a journal by a shorter one with the same state, while all processes go on working. */
export class Compactor {
  /** The compaction that is under way. Neither this nor `publishing` rejects. */
  running: Promise<unknown> | null = null;
  /** Set from the seal until the next journal is there. */
  publishing: Promise<unknown> | null = null;
  /** The real size of a snapshot over the ledger's estimate of it. */
  private scale = 1;
  /** The size of the journal from which compacting is considered. */
  private threshold = 0;
  private failures = 0;

  constructor(
    private readonly dir: string,
    private readonly onDone: () => Promise<void>,
  ) {}

  /** Call with each journal that is opened. */
  follow(file: JournalFile): void {
    this.threshold = (file.header?.snapshotEnd ?? 0) + MIN_GROWTH;
    this.failures = 0;
  }

  /** Call after a write. */
  consider(file: JournalFile): void {
    if (file.offset <= this.threshold || this.running || !file.isWritable) return;
    const needed = this.bytesNeeded(file);
    // The lines of an open transaction are not waste, and a compaction would make it start again.
    if (file.offset < 2 * (needed + file.transactions.openBytes)) return;
    // An attempt that fails on a quota takes all the room for a moment, so each failure doubles
    // the growth that the next attempt waits for.
    this.threshold =
      file.offset + Math.min(needed + MIN_GROWTH, (MIN_GROWTH / 8) * 2 ** this.failures);
    this.start(file);
  }

  /** Begins a compaction, unless any process has begun one. */
  start(file: JournalFile): void {
    if (this.running || !file.isWritable || hasLiveDraft(this.dir)) return;
    this.running = this.compact(file)
      // The journal is whole if it fails, and a lasting fault shows at the next write.
      .catch(() => this.failures++)
      .finally(() => {
        this.running = null;
      });
  }

  /** Writes the next journal, in the present format. Gives the size of its snapshot. */
  rewrite(file: JournalFile): Promise<number> {
    const start = file.offset;
    let copied = start;
    const copySlice = (draft: Draft) => {
      const end = Math.min(file.offset, copied + SLICE_BYTES);
      draft.add(file.copyOf(copied, end));
      copied = end;
    };
    const copyRest = (draft: Draft) => {
      while (copied < file.offset) copySlice(draft);
      draft.flush();
    };
    // If a transaction began before the snapshot and was committed after it, the next journal
    // would have its commit and not its first lines.
    const canGoOn = () => !file.isDamaged && !file.transactions.hasCommittedAcross(start);

    const written = writeNextJournal(this.dir, file.number + 1, file, async (draft) => {
      // All writers wait from the seal on, and a disk that fills up after it would stop them for
      // longer. So as much as possible is written and synced before.
      for (let round = 0; round < COPY_ROUNDS && !file.isClosed; round++) {
        await file.readToEnd();
        for (const end = file.offset - SLICE_BYTES; copied < end; await draft.pause())
          copySlice(draft);
        if (draft.unsynced <= SLICE_BYTES) break;
        await draft.sync();
      }
      if (file.isClosed || !file.isAtPath() || !canGoOn()) return false;
      copyRest(draft);
      file.seal();
      if (!canGoOn()) return false;
      this.publishing = Promise.allSettled([written]);
      copyRest(draft);
      return true;
    }).finally(() => {
      this.publishing = null;
    });
    return written;
  }

  private bytesNeeded(file: JournalFile): number {
    return this.scale * file.ledger.estimatedBytes;
  }

  private async compact(file: JournalFile): Promise<void> {
    // The draft of a writer that died may hold the room that this one needs.
    if (!hasRoom(this.dir, this.bytesNeeded(file))) return removeObsolete(this.dir, () => []);
    const { estimatedBytes } = file.ledger;
    this.scale = Math.max(1, (await this.rewrite(file)) / Math.max(1, estimatedBytes));
    await this.onDone();
  }
}
