import { setTimeout } from 'node:timers/promises';
import type { Compactor } from './compactor.js';
import { keepDamagedCopy } from './damaged-copies.js';
import { prepareFolder, syncParents } from './folder.js';
import type { JournalFile } from './journal-file.js';
import { latestGeneration } from './names.js';
import { writeNextJournal } from './next-journal.js';
import { removeObsolete } from './obsolete.js';
import { checkRewrite, countRewrite } from './rewrite-limit.js';

/** How long whoever sealed a journal gets to publish the next, before this process does. */
const PUBLISH_WAIT_MS = 200;

/** Writes a new journal when the folder has none that can take entries. */
export class Replacer {
  /** When the state was last written back from memory because its folder had been deleted. */
  restoredAt: number | null = null;

  constructor(
    private readonly dir: string,
    private readonly compactor: Compactor,
    private readonly onRepair: () => void,
  ) {}

  /** Writes the first journal of a new store. */
  create(): Promise<void> {
    return this.publish(1, null);
  }

  /** Rewrites a whole journal that is of an older format, or is linked into another folder. */
  async upgrade(file: JournalFile): Promise<void> {
    checkRewrite(this.dir);
    await this.compactor.rewrite(file);
    countRewrite(this.dir);
  }

  /** Sees to it that a journal which is sealed, damaged or deleted is followed by another. */
  async replace(file: JournalFile): Promise<void> {
    const isLatest = () => latestGeneration(this.dir) === file.number && file.isAtPath();
    const keepIfDamaged = async () => {
      if (!file.isDamaged || !isLatest()) return false;
      checkRewrite(this.dir);
      await keepDamagedCopy(this.dir, file);
      this.onRepair();
      return true;
    };
    const isKept = await keepIfDamaged();
    await this.compactor.publishing;
    const deadline = file.sealed ? performance.now() + PUBLISH_WAIT_MS : 0;
    // Even a deleted file is sealed, since others may still be writing to it.
    file.seal();
    while (isLatest() && performance.now() < deadline) await setTimeout(1);

    // Damage may show only now, when the snapshot reads the tasks that were left on disk.
    if (isLatest()) await this.publish(file.number + 1, file, isKept ? undefined : keepIfDamaged);
    else if (latestGeneration(this.dir) === 0) {
      // Whoever finds the folder empty takes the first name, so that only one of them wins.
      await this.publish(1, file);
      this.restoredAt = Date.now();
      this.onRepair();
    }
  }

  /** `previous` is sealed. */
  private async publish(
    generation: number,
    previous: JournalFile | null,
    afterSnapshot?: () => Promise<unknown>,
  ): Promise<void> {
    checkRewrite(this.dir);
    prepareFolder(this.dir);
    // Before anyone can write to it, since each writer syncs only the folder itself.
    if (generation === 1) await syncParents(this.dir);
    // The draft of a writer that died may hold the room that this one needs.
    await removeObsolete(this.dir, () => []);
    await writeNextJournal(this.dir, generation, previous, async () => {
      await afterSnapshot?.();
      previous?.sealAgain();
      return true;
    });
    countRewrite(this.dir);
  }
}
