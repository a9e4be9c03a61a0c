import { randomUUID } from 'node:crypto';
import { renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Reporter } from '../engine/reporter.js';
import { newTaskRecord } from '../engine/tasks/records.js';
import type { Connection } from '../store/contract.js';
import { makePrivateFolder, succeeds, syncFolder } from '../store/file/folder.js';
import { namesIn } from '../store/file/names.js';
import { type DocumentRules, readDocument, reject, shortName } from './documents.js';
import { Inbox } from './inbox.js';
import { isSpill, keyOf, Spill, TAKING } from './spill.js';

const BATCH = 50;

/** What taking files needs of an engine. */
export interface Taker {
  me: string;
  now(): number;
  store: Connection;
  poller: { poll(): Promise<unknown> };
  members: { isAlive(id: string): Promise<boolean> };
  reporter: Pick<Reporter, 'problem' | 'emit'>;
}

/** A file under `.taking`, named receipt~member~name. */
interface Taken {
  receipt: string;
  name: string;
  path: string;
  member: string;
}

/**
 * Turns a folder's files into tasks, each exactly once. A rename gives a file to one process, and
 * the store keeps a receipt for it until it is deleted. So whoever takes over from a process that
 * died can add the task again, and the store knows if it has had it.
 */
export class Pickup {
  readonly inbox: Inbox;
  readonly spill: Spill;
  private readonly taking: string;
  /** The receipts of the files that this process is adding now. */
  private readonly admitting = new Set<string>();

  constructor(
    private readonly engine: Taker,
    private readonly dir: string,
    private readonly rules: DocumentRules,
    /** The folder that tasks spill into. The store cannot tell a duplicate of those. */
    private readonly overflow: () => Pickup | null = () => null,
  ) {
    this.inbox = new Inbox(dir);
    this.spill = new Spill(dir);
    this.taking = join(dir, TAKING);
  }

  /** Whether any process has spilled tasks that have left the folder, and may not be in the store. */
  get isTakingSpills(): boolean {
    return this.taken().some(({ name }) => isSpill(name));
  }

  /** False once the store has had the task, which may have run before its file is deleted. */
  async isSpilled(id: string): Promise<boolean> {
    if (!this.spill.holds(id)) return false;
    const file = this.taken().find(({ name }) => name.endsWith(`${keyOf(id)}.xml`));
    return !file || !(await this.engine.store.receipts()).includes(file.receipt);
  }

  /** Takes the first files, at most `room`. Gives how many tasks that made. */
  async collect(room: number): Promise<number> {
    let made = await this.recover();
    const passed = new Set<string>();
    while (made < room) {
      const names = await this.choose(Math.min(BATCH, room - made), passed);
      // While another process is taking files, later ones have to wait, or they could overtake.
      const taken = namesIn(this.taking).length > 0 ? [] : this.take(names);
      if (taken.length === 0) break;
      made += await this.admit(taken);
    }
    return made;
  }

  /** Takes one file out of turn. */
  async recall(name: string): Promise<void> {
    await this.admit(this.take([name]));
  }

  /** The next files that can be taken. Those still being written are added to `passed`. */
  private async choose(count: number, passed: Set<string>): Promise<string[]> {
    const names: string[] = [];
    for (const name of this.inbox.names()) {
      if (names.length === count) break;
      if (passed.has(name)) continue;
      const path = join(this.dir, name);
      if (isSpill(name) || (await readDocument(path, path, this.rules))?.settled) names.push(name);
      else passed.add(name);
    }
    return names;
  }

  private take(names: string[]): Taken[] {
    const taken: Taken[] = [];
    const batch = randomUUID();
    for (const [index, name] of names.entries()) {
      // Receipts sort in the order taken, for whoever has to finish the batch.
      const receipt = `${batch}-${String(index).padStart(2, '0')}`;
      const claim = this.claim(join(this.dir, name), receipt, shortName(name));
      this.inbox.delete(name);
      if (claim === undefined) break;
      taken.push(claim);
    }
    // Another process was faster, so what we know of the folder is out of date.
    if (taken.length < names.length) this.inbox.expire();
    return taken;
  }

  /** Moves a file into `.taking` under our name. Undefined if another process has moved it. */
  private claim(from: string, receipt: string, name: string): Taken | undefined {
    makePrivateFolder(this.taking);
    const member = this.engine.me;
    const path = join(this.taking, `${receipt}~${member}~${name}`);
    const moved = succeeds(['ENOENT'], () => renameSync(from, path));
    return moved ? { receipt, name, path, member } : undefined;
  }

  /** Finishes what a dead process, or an earlier attempt of ours, has left. */
  private async recover(): Promise<number> {
    const { me, poller, members } = this.engine;
    const left = this.taken().filter(({ receipt }) => !this.admitting.has(receipt));
    const others = new Set(left.map(({ member }) => member).filter((member) => member !== me));
    // Our list of members may be older than the process that took these files.
    if (others.size > 0) await poller.poll();
    const living = await Promise.all([...others].map((member) => members.isAlive(member)));
    const taken: Taken[] = [];
    for (const { path, receipt, name, member } of left) {
      // One process finishes a whole batch, or its files could overtake each other.
      if (member !== me && living.includes(true)) continue;
      const claim = this.claim(path, receipt, name);
      if (claim === undefined) break;
      taken.push(claim);
    }
    return this.admit(taken);
  }

  /** The files that any process has moved into `.taking`, in the order taken. */
  private taken(): Taken[] {
    return namesIn(this.taking)
      .sort()
      .map((file) => {
        const [receipt = '', member = '', ...rest] = file.split('~');
        return { receipt, member, name: rest.join('~'), path: join(this.taking, file) };
      });
  }

  private async admit(taken: Taken[]): Promise<number> {
    if (taken.length === 0) return 0;
    for (const { receipt } of taken) this.admitting.add(receipt);
    return this.deliver(taken).finally(() => {
      for (const { receipt } of taken) this.admitting.delete(receipt);
    });
  }

  /** Enqueues the files that are good and deletes them, and rejects the rest. */
  private async deliver(taken: Taken[]): Promise<number> {
    const { store, reporter, now } = this.engine;
    await Promise.all([syncFolder(this.dir), syncFolder(this.taking)]);
    const good = [];
    for (const file of taken) {
      const document = await readDocument(file.path, join(this.dir, file.name), this.rules);
      if (document === null) continue;
      for (const problem of document.problems) reporter.problem({ ...problem, kind: 'queue' });
      // A spilled task may have someone waiting for it.
      const task = document.task && newTaskRecord(document.task, isSpill(file.name), now());
      if (task) good.push({ ...file, task });
      else reject(file.path, this.dir, file.name, document.problems);
    }
    const repeats = await Promise.all(
      good.map(({ name, task }) => !isSpill(name) && this.overflow()?.isSpilled(task.id)),
    );
    const admissions = await Promise.all(
      good.map(({ task, receipt }, index) =>
        repeats[index] ? 'duplicate' : store.enqueue(task, { receipt }),
      ),
    );
    for (const [index, { path, name, task }] of good.entries()) {
      this.spill.forget(name);
      rmSync(path, { force: true });
      if (!isSpill(name) && admissions[index] === 'added')
        reporter.emit('enqueued', { id: task.id });
    }
    await syncFolder(this.taking);
    await store.forgetReceipts(good.map(({ receipt }) => receipt));
    return good.length;
  }
}
