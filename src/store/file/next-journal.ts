import { randomBytes } from 'node:crypto';
import type { SnapshotPart } from '../ledger/entry.js';
import { Ledger } from '../ledger/ledger.js';
import { encode } from './codec.js';
import { Draft } from './draft.js';
import type { JournalFile } from './journal-file.js';
import type { Line } from './line-reader.js';
import * as lines from './lines.js';
import { Moves } from './moves.js';
import { draftPath, journalPath, latestGeneration } from './names.js';
import { removeNow, removeObsolete } from './obsolete.js';
import { leftoverJournals } from './old-journals.js';
import { publishDraft } from './publish.js';

/**
 * Writes the next journal under a draft name, and publishes it only when it is whole and synced.
 * `finish` is called once the snapshot is written. It adds the lines that `previous` has gained
 * since and sees to its seal, or gives false to give up. Gives the size of the snapshot.
 */
export async function writeNextJournal(
  dir: string,
  generation: number,
  previous: JournalFile | null,
  finish: (draft: Draft) => Promise<boolean>,
): Promise<number> {
  const id = randomBytes(8).toString('hex');
  const draft = new Draft(draftPath(dir, id));
  try {
    draft.add(' '.repeat(lines.HEADER_BYTES));
    const moves = new Moves();
    for (const part of previous?.snapshot() ?? new Ledger().snapshot()) {
      addPart(draft, part, previous as JournalFile, moves);
      if (!draft.isDue) continue;
      await draft.pause();
      if (draft.unsynced === 0 && latestGeneration(dir) >= generation) return 0;
    }
    const movesAt = draft.size;
    for (const line of moves.lines()) {
      draft.add(line);
      if (draft.isDue) await draft.pause();
    }
    const snapshotEnd = draft.size;
    if (!(await finish(draft))) return snapshotEnd;

    draft.setStart(
      lines.frameHeader({
        visitcron: lines.FORMAT_VERSION,
        id,
        follows: (!previous?.isDamaged && previous?.header?.id) || null,
        replaces: previous?.inode,
        moves: movesAt,
        snapshotEnd,
        resumeAt: draft.size,
      }),
    );
    await draft.sync();
    draft.close();
    const won = publishDraft(dir, id, generation);
    // If a later journal exists, this name was free only because its journal has been deleted.
    const superseded = () =>
      latestGeneration(dir) > generation ? [journalPath(dir, generation)] : [];
    if (won && superseded().length > 0) await removeObsolete(dir, superseded);
    // The old journal is deleted before the draft's name, which shows that it is no backup.
    else if (won && previous)
      await removeObsolete(dir, () => leftoverJournals(dir)).catch(() => {});
    return snapshotEnd;
  } finally {
    draft.close();
    await removeNow(draft.path);
  }
}

function addPart(draft: Draft, part: SnapshotPart, previous: JournalFile, moves: Moves): void {
  // A line starts after its opening line feed.
  const address = draft.size + 1;
  if ('entry' in part) {
    draft.add(lines.frame(lines.SNAPSHOT_TAG, encode(part.entry)));
    part.sources?.forEach((source, index) => {
      if (source > 0) moves.add(source, address + index, 1);
    });
    return;
  }
  const { json } = previous.reader.lineAt(part.address) as Line;
  for (const piece of lines.frameBytes(lines.SNAPSHOT_TAG, json)) draft.add(piece);
  moves.add(part.address, address, part.tasks);
}
