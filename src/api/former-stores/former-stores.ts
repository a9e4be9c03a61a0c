import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Engine } from '../../engine/engine.js';
import { heldCodes } from '../../model/held-files.js';
import { resolvePath } from '../../model/home.js';
import { messageOf, type Problem } from '../../model/problem.js';
import { refusal } from '../../model/refusal.js';
import type { FormerStore } from '../../store/contract.js';
import { rename, succeeds, syncFolder } from '../../store/file/folder.js';
import { readLabel } from '../../store/file/label.js';
import { hasStore, lastUsed } from '../../store/file/location.js';
import { usersOf } from '../../store/file/peek.js';
import { fileStore } from '../../store/file/store.js';
import { newMemberId } from '../../store/member.js';
import type { TakeOverReport } from '../types.js';
import { markOf, merge } from './merge.js';
import { WorkLeft } from './work-left.js';

/** A moved site's old process may go on for this long after the new one has started. */
const OVERLAP_MS = 3600_000;
const SILENCE_MS = 24 * 3600_000;

/** The stores in which this site may have left work, and what its owner can do about them. */
export class FormerStores {
  private readonly workLeft = new WorkLeft();

  constructor(private readonly engine: Engine) {}

  async problems(): Promise<Problem[]> {
    const problems: Problem[] = [];
    for (const [file, noted] of Object.entries(this.engine.poller.settings.formerStores ?? {})) {
      const message = await this.describe(file, noted).catch(
        (error) =>
          `This may be the site's former store, but it cannot be read: ${messageOf(error)}`,
      );
      if (message) problems.push({ level: 'error', kind: 'moved', file, message });
    }
    return problems;
  }

  async takeOver(named: string | undefined): Promise<TakeOverReport> {
    const { engine } = this;
    const [from, second] = await this.choose(named);
    if (second) {
      throw refusal('conflict', `There are several former stores. Name one, such as ${second}`);
    }
    const keptIn = this.retiredPath(from);
    // Once it has another name, no other site can take it over or go on using it.
    if (!hasStore(keptIn) && !succeeds(heldCodes(), () => rename(from, keptIn))) {
      throw refusal('conflict', `${from} cannot be renamed. Close the programs that have it open`);
    }
    await syncFolder(dirname(from));
    const id = newMemberId();
    const former = await fileStore(keptIn).connect({ id });
    try {
      await engine.refresh();
      const isSettled = engine.poller.settings.formerStores?.[from]?.isSettled;
      if (isSettled || usersOf(keptIn).some((user) => user !== id)) {
        throw refusal('conflict', `Another process is using ${from}, or is taking it over`);
      }
      const noted = Object.keys(engine.poller.settings.formerStores ?? {});
      const others = noted.filter((dir) => hasStore(dir) && !this.isInUse(dir));
      const counts = await merge(former, engine, others);
      await this.settle([from]);
      const receipts = await engine.store.receipts();
      await engine.store.forgetReceipts(receipts.filter((one) => one.startsWith(markOf(keptIn))));
      return { from, keptIn, ...counts };
    } finally {
      await former.close();
    }
  }

  async dismiss(named: string | undefined): Promise<string[]> {
    const dirs = await this.choose(named);
    await this.settle(dirs);
    return dirs;
  }

  /** Null if there is nothing to report. */
  private async describe(dir: string, { isSettled }: FormerStore): Promise<string | null> {
    if (isSettled) return null;
    if (hasStore(this.retiredPath(dir))) {
      return 'Taking this store over was begun, and has not finished. Take it over again.';
    }
    if (!hasStore(dir) || this.isInUse(dir)) return null;
    const work = await this.workLeft.in(dir, this.engine.now());
    if (work === null) return null;
    const { root = 'an earlier folder' } = readLabel(dir);
    return `This store, from ${root}, holds ${work} and is not in use. If this site has replaced that one, take it over ("visitcron store take-over"). If not, dismiss it ("visitcron store dismiss").`;
  }

  private isInUse(dir: string): boolean {
    if (usersOf(dir).length > 0) return true;
    const { usedAt, notedAt } = this.noteOn(dir);
    const [last, { root }] = [lastUsed(dir), readLabel(dir)];
    if (last === usedAt || root === undefined || !existsSync(root)) return false;
    return last > notedAt + OVERLAP_MS || Date.now() < last + SILENCE_MS;
  }

  /** The reported stores, or the one of them that is named. */
  private async choose(named: string | undefined): Promise<[string, ...string[]]> {
    if (named !== undefined && typeof named !== 'string') {
      throw new TypeError('A former store is named by its folder');
    }
    await this.engine.refresh();
    const reported = (await this.problems()).map(({ file }) => file as string);
    const [first, ...rest] = reported.filter(
      (dir) => named === undefined || dir === resolvePath(named),
    );
    if (first) return [first, ...rest];
    const where = named === undefined ? '' : ` in ${named}`;
    throw refusal('unknown', `There is no unused former store with work${where}`);
  }

  private async settle(dirs: string[]): Promise<void> {
    const { engine } = this;
    await engine.refresh();
    const formerStores = { ...engine.poller.settings.formerStores };
    for (const dir of dirs) formerStores[dir] = { ...this.noteOn(dir), isSettled: true };
    await engine.store.configure({ formerStores }, true);
    await engine.refresh();
  }

  private noteOn(dir: string): FormerStore {
    return this.engine.poller.settings.formerStores?.[dir] as FormerStore;
  }

  private retiredPath(dir: string): string {
    return `${dir}.${markOf(join(this.engine.store.location, String(this.noteOn(dir).notedAt)))}`;
  }
}
