import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { yieldToRequests } from '../definitions/yield-to-requests.js';
import type { Reporter } from '../engine/reporter.js';
import { delayedTo } from '../engine/tasks/records.js';
import { retryWhileHeld } from '../model/held-files.js';
import type { Connection, TaskRecord } from '../store/contract.js';
import { syncFolder } from '../store/file/folder.js';
import { readDocument } from './documents.js';
import { Inbox } from './inbox.js';
import { isSpill, keyOf } from './names.js';
import type { DocumentRules } from './parse-document.js';
import { reject } from './rejected.js';
import { Spill } from './spill.js';
import { DELIVERED, type Taken, Taking } from './taking.js';
import { Uploads } from './uploads.js';

const BATCH_FILES = 50;
/** Once tasks of this size have been read, they go to the store before any more are. */
const BATCH_CHARACTERS = 1024 * 1024;

/** What taking files needs of an engine. */
export interface PickupEngine {
  me: string;
  now(): number;
  store: Connection;
  poller: { poll(): Promise<unknown> };
  members: { isAlive(id: string): Promise<boolean> };
  reporter: Pick<Reporter, 'problem' | 'emit'>;
}

type Parsed = Taken & { task: TaskRecord };

/**
 * Turns a folder's files into tasks, each exactly once. A rename gives a file to one process, and
 * the store keeps a receipt for it. So whoever takes over from a process that died can add the task
 * again, and the store knows if it has had it.
 */
export class Pickup {
  readonly inbox: Inbox;
  readonly spill: Spill;
  private readonly taking: Taking;
  private readonly uploads: Uploads;
  /** The receipts of the files that this process is adding now. */
  private readonly admitting = new Set<string>();

  constructor(
    private readonly engine: PickupEngine,
    private readonly dir: string,
    private readonly rules: DocumentRules,
    /** The folder that tasks spill into. The store cannot tell a duplicate of those. */
    private readonly overflow: () => Pickup | null = () => null,
  ) {
    this.inbox = new Inbox(dir);
    this.spill = new Spill(dir);
    this.taking = new Taking(dir, engine.me);
    this.uploads = new Uploads(rules);
  }

  /** Whether any process has spilled tasks that have left the folder, and may not be in the store. */
  get isTakingSpills(): boolean {
    return this.taking.files().some(({ name }) => isSpill(name));
  }

  /** False once the store has had the task, which may have run before its file is deleted. */
  async isSpilled(id: string): Promise<boolean> {
    if (!this.spill.holds(id)) return false;
    const file = this.taking.files().find(({ name }) => name.endsWith(`${keyOf(id)}.xml`));
    return !file || !(await this.engine.store.receipts()).includes(file.receipt);
  }

  /** Takes the first files, at most `room`. Gives how many tasks that made. */
  async collect(room: number, onlySpills = false): Promise<number> {
    const { inbox, taking } = this;
    let made = await this.recover();
    const passed = new Set<string>();
    while (made < room) {
      const hadBacklog = inbox.hasBacklog;
      const names = await this.choose(Math.min(BATCH_FILES, room - made), passed, onlySpills);
      // While another process is taking files, later ones have to wait, or they could overtake.
      if (taking.files().length > 0) break;
      made += await this.take(names);
      // Files that came during a backlog have not been listed.
      if (hadBacklog && !inbox.hasBacklog) await inbox.list();
      else if (names.length === 0) break;
    }
    return made;
  }

  /** Takes files, even out of turn. Gives how many tasks that made. None is due before `notBefore`. */
  take(names: string[], notBefore = 0): Promise<number> {
    const taken = this.taking.take(names);
    // The first that we did not get has gone to another process.
    for (const name of names.slice(0, taken.length + 1)) this.inbox.delete(name);
    if (taken.length < names.length) this.inbox.expire();
    return this.admit(taken, notBefore);
  }

  /** The next files that can be taken. Those still being written are added to `passed`. */
  private async choose(count: number, passed: Set<string>, onlySpills: boolean): Promise<string[]> {
    const { inbox, uploads } = this;
    const names: string[] = [];
    for (const name of onlySpills ? inbox.spilled : inbox.names()) {
      if (names.length === count) break;
      if (passed.has(name)) continue;
      await yieldToRequests();
      const path = join(this.dir, name);
      if (!isSpill(name) && !(await uploads.isSettled(path))) {
        passed.add(name);
        inbox.defer(name);
      } else if (existsSync(path)) names.push(name);
      else inbox.delete(name);
    }
    return names;
  }

  /** Finishes what a dead process, or an earlier attempt of ours, has left. */
  private async recover(): Promise<number> {
    const { me, poller, members } = this.engine;
    const left = this.taking.files().filter(({ receipt }) => !this.admitting.has(receipt));
    const others = new Set(left.map(({ member }) => member).filter((member) => member !== me));
    // Our list of members may be older than the process that took these files.
    if (others.size > 0) await poller.poll();
    const living = await Promise.all([...others].map((member) => members.isAlive(member)));
    // One process finishes a whole batch, or its files could overtake each other.
    const ours = left.filter(({ member }) => member === me || !living.includes(true));
    return this.admit(this.taking.claim(ours));
  }

  private async admit(taken: Taken[], notBefore = 0): Promise<number> {
    if (taken.length === 0) return 0;
    for (const { receipt } of taken) this.admitting.add(receipt);
    try {
      await Promise.all([syncFolder(this.dir), this.taking.sync()]);
      await this.discard(taken.filter(({ name }) => name === DELIVERED));
      const unread = taken.filter(({ name }) => name !== DELIVERED);
      let made = 0;
      while (unread.length > 0) made += await this.deliver(await this.readBatch(unread, notBefore));
      return made;
    } finally {
      for (const { receipt } of taken) this.admitting.delete(receipt);
    }
  }

  /** Removes the first files from `unread`. Gives those that are good, and rejects the rest. */
  private async readBatch(unread: Taken[], notBefore: number): Promise<Parsed[]> {
    const { reporter, now } = this.engine;
    const good: Parsed[] = [];
    for (let characters = 0; unread.length > 0 && characters < BATCH_CHARACTERS; ) {
      const taken = unread.shift() as Taken;
      const request = { ...this.rules, file: join(this.dir, taken.name), now: now() };
      const document = await readDocument(taken.path, request);
      if (document === null) continue;
      const { task, problems } = document;
      for (const problem of problems) reporter.problem(problem);
      if (task) good.push({ ...taken, task: delayedTo(task, notBefore) });
      else {
        this.spill.marks.forget(taken.name);
        reject(taken.path, this.dir, taken.name, problems);
      }
      characters += task?.body.length ?? 0;
    }
    return good;
  }

  private async deliver(files: Parsed[]): Promise<number> {
    const { store, reporter } = this.engine;
    const repeats = await Promise.all(
      files.map(({ name, task }) => !isSpill(name) && this.overflow()?.isSpilled(task.id)),
    );
    const admissions = await Promise.all(
      files.map(({ task, receipt }, index) =>
        repeats[index] ? 'duplicate' : store.enqueue(task, { receipt }),
      ),
    );
    for (const [index, { name, task }] of files.entries()) {
      this.spill.marks.forget(name);
      if (!isSpill(name) && admissions[index] === 'added')
        reporter.emit('enqueued', { id: task.id });
    }
    await this.discard(this.taking.claim(files.map((file) => ({ ...file, name: DELIVERED }))));
    return files.length;
  }

  /**
   * A file is renamed as delivered, then its receipt is forgotten, and then it is deleted. So a kill
   * leaves neither a task to be added again with no receipt, nor a receipt that no file leads to.
   */
  private async discard(delivered: Taken[]): Promise<void> {
    if (delivered.length === 0) return;
    await this.taking.sync();
    await this.engine.store.forgetReceipts(delivered.map(({ receipt }) => receipt));
    for (const { path } of delivered)
      retryWhileHeld(() => rmSync(path, { force: true, recursive: true }));
  }
}
