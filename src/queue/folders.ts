import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { writeJobDocument } from '../definitions/job-document-writer.js';
import type { Engine } from '../engine/engine.js';
import { serial } from '../engine/serial.js';
import { bodyOf } from '../engine/tasks/records.js';
import { messageOf, type Problem } from '../model/problem.js';
import type { Task } from '../model/task.js';
import type { TaskRecord } from '../store/contract.js';
import { readDocument } from './documents.js';
import { LISTING_MS } from './inbox.js';
import { keyIn, keyOf, stampIn } from './names.js';
import type { DocumentRules } from './parse-document.js';
import { Pickup } from './pickup.js';
import { rejectionProblems } from './rejected.js';

/** During a backlog, `health()` has the folder listed at most this often. */
const HEALTH_LISTING_MS = 60_000;
const RETRY_MS = 1000;

interface FoldersSetup extends DocumentRules {
  sizeLimit: number;
  pickupDir: string | null;
  priorityDir: string | null;
  /** Where tasks spilled before the site named a pickup folder. They enter whatever the limit. */
  formerDir: string | null;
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
    await inbox.refresh(alwaysEnters || inbox.hasSpills ? LISTING_MS : 0);
    // A backlog of documents keeps the folder from being listed, but a spill also leaves a mark.
    if (!inbox.hasSpills && inbox.hasBacklog && inbox.age > LISTING_MS && !spill.marks.isEmpty)
      await inbox.list();
    if (task.id !== null && spill.holds(task.id)) {
      if (await pickup.isSpilled(task.id)) return 'duplicate';
      spill.marks.remove(keyOf(task.id));
    }
    // A task may not overtake those that have spilled. With a limit of 0 the store never adds it,
    // but still tells whether its id is a duplicate.
    const isBehind = () => inbox.hasSpills || spill.isWriting || pickup.isTakingSpills;
    const admission = await enter(alwaysEnters ? undefined : isBehind() ? 0 : this.setup.sizeLimit);
    if (admission !== 'full') return admission;
    // From the record, since the caller may have changed the arguments by now.
    const document = writeJobDocument({ ...task, ...bodyOf(record), id: record.id });
    const name = await spill.add(record.id, document, inbox.lastSpilled);
    if (name === null) return 'duplicate';
    inbox.noteSpill(name);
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
    await this.pickup?.inbox.list();
    return this.pickup?.inbox.spilled.size ?? 0;
  }

  /** For a list: they have no arguments, and long texts are cut. */
  async *spilled(offset: number): AsyncGenerator<TaskRecord> {
    if (!this.pickup || (await this.count()) === 0) return;
    for (const name of [...this.pickup.inbox.spilled].slice(offset)) {
      const task = await this.readSpill(name, true);
      if (task) yield task;
    }
  }

  /** A spilled task, whole. */
  async read(id: string): Promise<TaskRecord | undefined> {
    const [name] = this.holds(id) ? await this.namesOf([id]) : [];
    return name === undefined ? undefined : this.readSpill(name, false);
  }

  /** Brings spilled tasks into the queue, whatever the limit. None starts within `holdMs`. */
  async recall(ids: readonly string[], holdMs = 0): Promise<void> {
    await this.collecting;
    const names = await this.namesOf(ids);
    if (names.length > 0) await this.pickup?.take(names, holdMs && this.engine.now() + holdMs);
  }

  private async readSpill(name: string, outline: boolean): Promise<TaskRecord | undefined> {
    const now = Math.min(Math.floor(stampIn(name) / 1000), this.engine.now());
    const path = join(this.pickup?.inbox.dir ?? '', name);
    return (
      (await readDocument(path, { ...this.setup, file: name, now, outline }))?.task ?? undefined
    );
  }

  private async namesOf(ids: readonly string[]): Promise<string[]> {
    const { pickup } = this;
    if (!pickup) return [];
    const names = new Map(ids.map(keyOf).map((key) => [key, pickup.spill.marks.read(key)?.name]));
    // Version 0.1.0 wrote marks that name no file.
    if ([...names.values()].some((name) => !name) && (await this.count()) > 0) {
      for (const name of pickup.inbox.spilled) {
        const key = keyIn(name) ?? '';
        if (names.has(key)) names.set(key, name);
      }
    }
    return [...names.values()].flatMap((name) => name || []);
  }

  async problems(): Promise<Problem[]> {
    const problems = this.fault ? [this.fault] : [];
    for (const inbox of [this.priority?.inbox, this.pickup?.inbox]) {
      if (!inbox || !existsSync(inbox.dir)) continue;
      const listing = inbox.age > HEALTH_LISTING_MS ? inbox.list() : inbox.refresh(0);
      await listing.catch((error) => this.fault ?? problems.push(faultOf(inbox.dir, error)));
      problems.push(...inbox.problems, ...rejectionProblems(inbox.dir));
    }
    return problems;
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
        await folder.inbox.refresh();
        for (const problem of folder.inbox.problems) reporter.problem(problem);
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
        this.fault = faultOf(folder.inbox.dir, error);
        reporter.problem(this.fault, folder.inbox.dir);
        // Files that we have begun to take hold up every process, and no visit may come to this one.
        clearTimeout(this.retry);
        this.retry = setTimeout(() => this.startPass(), RETRY_MS).unref();
      }
    }
  });
}

function faultOf(file: string, error: unknown): Problem {
  const message = `Its files cannot be taken: ${messageOf(error)}`;
  return { level: 'error', kind: 'queue', file, message };
}
