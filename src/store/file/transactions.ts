import { randomBytes } from 'node:crypto';
import type { Entry, Outcome } from '../ledger/entry.js';
import type { Ledger } from '../ledger/ledger.js';
import { encode } from './codec.js';
import type { LineReader } from './line-reader.js';
import { frame, STAGED } from './lines.js';

/** How much of a committed transaction is applied between two turns of the event loop. */
const SLICE_BYTES = 256 * 1024;
/** A transaction that has not grown for this long has lost its writer. */
const ABANDONED_MS = 5000;
const COMMIT = /^\d+$/;
const CONFIRMATION = '"synced"';

interface Staged {
  lines: { address: number; bytes: number }[];
  /** On the clock of `performance.now()`. */
  seenAt: number;
}

/** A transaction of this process, which need not be read back. */
interface Own {
  entries: readonly Entry[];
  outcomes: unknown[];
}

/**
 * Entries that count all or not at all, and are too many for one line. Each is a line tagged with
 * the transaction's id, and other writers' lines may lie between them. They take effect at a last
 * line, the commit, which gives their number. Without it, or with any of them missing, none does.
 *
 * Lines can be missing for two reasons. A power cut before the sync must leave none of the entries,
 * but later damage must not cost more than the lines that it hit. So the writer adds a confirmation
 * once it has synced, at which the lines that are left of an incomplete transaction take effect.
 */
export class Transactions {
  private readonly open = new Map<string, Staged>();
  private readonly own = new Map<string, Own>();
  private readonly committed: { first: number; commit: number }[] = [];
  private readonly unconfirmed: string[] = [];
  private applying: { lines: Staged['lines']; next: number; own: Own | undefined } | null = null;

  /** The ledger holds a part of a transaction, or soon will, and nobody may look at it. */
  get isApplying(): boolean {
    return this.applying !== null;
  }

  /** Of those that are still being written. */
  get openBytes(): number {
    let total = 0;
    for (const { lines, seenAt } of this.open.values())
      if (performance.now() - seenAt < ABANDONED_MS) for (const { bytes } of lines) total += bytes;
    return total;
  }

  /** Gives the lines to write. The outcomes come when the commit has been read back. */
  begin<E extends Entry>(entries: readonly E[]) {
    const tag = STAGED + randomBytes(6).toString('base64url');
    const outcomes: Outcome<E>[] = [];
    this.own.set(tag, { entries, outcomes });
    function* lines() {
      for (const entry of entries) yield frame(tag, encode(entry));
      yield frame(tag, String(entries.length));
    }
    return { lines: lines(), outcomes, end: () => this.own.delete(tag) };
  }

  /** Takes note of a line whose tag is a transaction's. */
  read(tag: string, json: Buffer, address: number): void {
    const staged = this.open.get(tag) ?? { lines: [], seenAt: 0 };
    const { lines } = staged;
    const text = json.toString('latin1', 0, 16);
    if (text !== CONFIRMATION && !COMMIT.test(text)) {
      lines.push({ address, bytes: json.length });
      staged.seenAt = performance.now();
      this.open.set(tag, staged);
      return;
    }
    if (!lines[0] || (text !== CONFIRMATION && lines.length !== Number(text))) return;
    const own = this.own.get(tag);
    if (own) this.unconfirmed.push(tag);
    this.open.delete(tag);
    this.committed.push({ first: lines[0].address, commit: address });
    this.applying = { lines, next: 0, own };
  }

  /** Call before a sync. Gives the lines to write after it. */
  takeConfirmations(): string[] {
    return this.unconfirmed.splice(0).map((tag) => frame(tag, CONFIRMATION));
  }

  /** Whether one that began before this offset has been committed after it. */
  hasCommittedAcross(offset: number): boolean {
    return this.committed.some(({ first, commit }) => first < offset && commit >= offset);
  }

  applySome(ledger: Ledger, reader: LineReader): void {
    for (let done = 0; this.applying && done < SLICE_BYTES; ) {
      const { lines, own, next } = this.applying;
      const { address, bytes } = lines[next] as Staged['lines'][number];
      const entry = own?.entries[next] ?? reader.entryAt(address);
      const outcome = entry && ledger.apply(entry, address);
      own?.outcomes.push(outcome);
      done += bytes;
      if (++this.applying.next === lines.length) this.applying = null;
    }
  }
}
