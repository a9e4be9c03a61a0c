import { existsSync, realpathSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { writeJobDocument } from '../definitions/job-document.js';
import { MAX_TASK_BYTES } from '../definitions/task-input.js';
import type { Engine } from '../engine/engine.js';
import { serial } from '../engine/serial.js';
import { bodyOf, newTaskRecord } from '../engine/tasks/records.js';
import { messageOf, type Problem } from '../model/problem.js';
import type { Task } from '../model/task.js';
import type { Options } from '../options.js';
import type { TaskRecord } from '../store/contract.js';
import { namesIn } from '../store/file/names.js';
import { type DocumentRules, readDocument } from './documents.js';
import { Pickup } from './pickup.js';
import { keyOf, spilledAt } from './spill.js';

/** Between triggers, a folder's listing is trusted for this long. */
const LISTING_MS = 1000;
const RETRY_MS = 1000;

interface FoldersSetup extends DocumentRules {
  sizeLimit: number;
  pickupDir: string | null;
  priorityDir: string | null;
  /** Where tasks spilled before the site named a pickup folder. They enter whatever the limit. */
  formerDir: string | null;
}

/** The queue's folders, as the `queue` option names them. Null if the site has none. */
export function openFolders(
  engine: Engine,
  { root, queue = {} }: Options & { root: string },
  stateDir: string | null,
): Folders | null {
  const { sizeLimit = Infinity, maxTaskBytes = MAX_TASK_BYTES } = queue;
  const own = stateDir && join(stateDir, 'pickup');
  // Tasks that were spilled still come back after the limit has been taken away.
  const spillDir = own && (sizeLimit < Infinity || existsSync(own)) ? own : null;
  const pickupDir = queue.pickupDir ? resolve(root, queue.pickupDir) : spillDir;
  const priorityDir = queue.priorityDir ? resolve(root, queue.priorityDir) : null;
  if (pickupDir === null && priorityDir === null) return null;
  const real = (dir: string | null) => (dir && existsSync(dir) ? realpathSync(dir) : null);
  const formerDir = [null, real(pickupDir), real(priorityDir)].includes(real(own)) ? null : own;
  return new Folders(engine, { root, sizeLimit, maxTaskBytes, pickupDir, priorityDir, formerDir });
}

/** The size limit, and the folders through which tasks wait outside the queue. */
export class Folders {
  /** The pass that is under way. It never rejects. */
  collecting: Promise<void> | null = null;
  private readonly pickup: Pickup | null;
  private readonly priority: Pickup | null;
  private readonly former: Pickup | null;
  private fault: Problem | null = null;
  private retry: NodeJS.Timeout | undefined;

  constructor(
    private readonly engine: Engine,
    private readonly setup: FoldersSetup,
  ) {
    const open = (dir: string | null) =>
      dir === null ? null : new Pickup(engine, dir, setup, () => this.pickup);
    this.pickup = open(setup.pickupDir);
    this.priority = open(setup.priorityDir);
    this.former = open(setup.formerDir);
    engine.waits.onRunOver(() => this.roomMade());
  }

  /** Adds the task to the queue, or spills it. It is `needed` if a task in the queue waits for it. */
  async admit(task: Task, record: TaskRecord, needed: boolean): Promise<'added' | 'duplicate'> {
    const { pickup } = this;
    const enter = (limit?: number) =>
      this.engine.enqueue(record, limit === undefined ? undefined : { limit }, false);
    if (!pickup) return (await enter()) as 'added' | 'duplicate';
    const { inbox, spill } = pickup;
    const alwaysEnters =
      needed || task.priority >= 3 || task.group !== null || this.setup.sizeLimit === Infinity;
    // Another process may have begun to spill.
    await inbox.refresh(alwaysEnters || inbox.spilled.size > 0 ? LISTING_MS : 0);
    if (task.id !== null && spill.holds(task.id)) {
      if (await pickup.isSpilled(task.id)) return 'duplicate';
      spill.release(task.id);
    }
    // It may not overtake those that were spilled before it. A limit of 0 still finds a duplicate.
    const isBehind = () => inbox.spilled.size > 0 || spill.isWriting || pickup.isTakingSpills;
    const admission = await enter(alwaysEnters ? undefined : isBehind() ? 0 : this.setup.sizeLimit);
    if (admission !== 'full') return admission;
    // From the record, since the caller may have changed the arguments by now.
    const document = writeJobDocument({ ...task, ...bodyOf(record), id: record.id });
    const name = await spill.add(record.id, document, inbox.lastSpilled);
    if (name === null) return 'duplicate';
    inbox.add(name);
    if (!this.engine.options.guest) this.roomMade();
    return 'added';
  }

  holds(id: string): boolean {
    return this.pickup?.spill.holds(id) ?? false;
  }

  /** Looks into the folders, and takes what may enter. */
  scan(): Promise<void> {
    this.pickup?.inbox.expire();
    this.priority?.inbox.expire();
    return this.startPass();
  }

  /** Call when a task has left the queue, so that a file may take its place. */
  roomMade(): void {
    const inbox = this.pickup?.inbox;
    if (!inbox || (inbox.size === 0 && this.setup.sizeLimit === Infinity)) return;
    // What another process has spilled would otherwise wait for a visit.
    if (inbox.size === 0) inbox.expire();
    void this.startPass();
  }

  async count(): Promise<number> {
    await this.pickup?.inbox.refresh(0);
    return this.pickup?.inbox.spilled.size ?? 0;
  }

  async spilled(offset: number, limit: number): Promise<TaskRecord[]> {
    if (!this.pickup || (await this.count()) === 0) return [];
    const { dir, spilled } = this.pickup.inbox;
    const tasks: TaskRecord[] = [];
    for (const name of [...spilled].slice(offset, offset + limit)) {
      const task = (await readDocument(join(dir, name), name, this.setup))?.task;
      if (task)
        tasks.push(newTaskRecord(task, false, Math.min(spilledAt(name), this.engine.now())));
    }
    return tasks;
  }

  /** Brings a spilled task into the queue, whatever the limit. */
  async recall(id: string): Promise<void> {
    await this.collecting;
    if (!this.pickup || (await this.count()) === 0) return;
    const ending = `${keyOf(id)}.xml`;
    const name = [...this.pickup.inbox.spilled].find((spilled) => spilled.endsWith(ending));
    if (name) await this.pickup.recall(name);
  }

  problems(): Problem[] {
    const rejections = [this.setup.priorityDir, this.setup.pickupDir].flatMap((dir): Problem[] => {
      const file = dir && join(dir, 'rejected');
      if (!file || namesIn(file).length === 0) return [];
      const message =
        'Job documents were rejected. Each has a note of the cause; delete them to clear this report.';
      return [{ level: 'warning', kind: 'queue', file, message }];
    });
    return this.fault ? [this.fault, ...rejections] : rejections;
  }

  /** Starts a pass over the folders, or joins the one that is next. */
  private startPass(): Promise<void> {
    const pass = this.engine.detached(this.collect);
    if (pass === this.collecting) return pass;
    this.collecting = pass;
    void pass.then(() => {
      if (this.collecting === pass) this.collecting = null;
    });
    return pass;
  }

  private readonly collect = serial(async () => {
    const { dispatcher, store, reporter } = this.engine;
    this.fault = null;
    for (const folder of [this.former, this.priority, this.pickup]) {
      if (folder === null || dispatcher.hasAborted) continue;
      try {
        await folder.inbox.refresh(LISTING_MS);
        let room = folder === this.pickup ? this.setup.sizeLimit : Infinity;
        if (room < Infinity && folder.inbox.size > 0) {
          const { waiting, running } = (await store.inspect()).tasks;
          room -= waiting + running;
        }
        if ((await folder.collect(room)) > 0) {
          this.engine.tasks.seek();
          this.engine.dispatch();
        }
      } catch (error) {
        const message = `Its files cannot be taken: ${messageOf(error)}`;
        this.fault = { level: 'error', kind: 'queue', file: folder.inbox.dir, message };
        reporter.problem(this.fault, folder.inbox.dir);
        // Files that we have begun to take hold up every process, and no visit may come to this one.
        clearTimeout(this.retry);
        this.retry = setTimeout(() => this.startPass(), RETRY_MS).unref();
      }
    }
  });
}
