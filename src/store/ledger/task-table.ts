import type { TaskQuery, TaskRecord, TaskState } from '../contract.js';
import { heldGroup } from '../transitions.js';
import { ReadyTasks, type TaskNode } from './ready-tasks.js';

const TASK_BYTES = 110;
const CACHED_FROM_OFFSET = 1000;
const PRIORITY_SPAN = 2 ** 48;

/** Tasks in the order added. Records are never changed in place, so a snapshot can share them. */
export class TaskTable {
  readonly ready = new ReadyTasks();
  readonly counts: Record<TaskState, number> = { waiting: 0, running: 0, failed: 0 };
  readonly waitingKinds = new Map<string, number>();
  readonly running = new Set<TaskNode>();
  /** Roughly the bytes that it takes on disk. */
  estimatedBytes = 0;
  private readonly nodes = new Map<string, TaskNode>();
  private readonly failed = new Set<TaskNode>();
  private readonly lastOfGroup = new Map<string, TaskNode>();
  private added = 0;
  /** Where the last page of `after` ended, as a Map cannot be entered in the middle. */
  private lastPage: { last: TaskNode; rest: Iterator<TaskNode> } | null = null;
  /** For pages far down the queue, until it next changes. */
  private waitingList: TaskRecord[] | null = null;
  /** By kind, the ready task that has been free to start for longest. Null until asked for again. */
  private oldest: Map<string, TaskNode> | null = null;

  get(id: string): TaskRecord | undefined {
    return this.nodes.get(id)?.task;
  }

  all(): TaskRecord[] {
    return Array.from(this.nodes.values(), (node) => node.task);
  }

  find({ id, state, after, limit, offset = 0 }: TaskQuery): TaskRecord[] {
    if (state === 'waiting' && offset > CACHED_FROM_OFFSET && (id ?? after) === undefined) {
      this.waitingList ??= this.all().filter((task) => task.state === 'waiting');
      return this.waitingList.slice(offset, offset + limit);
    }
    let nodes: Iterable<TaskNode | undefined> = this.nodes.values();
    if (after !== undefined) nodes = this.following(after);
    else if (id !== undefined) nodes = [this.nodes.get(id)];
    else if (state === 'running') nodes = [...this.running].sort(byOrderAdded);
    else if (state === 'failed') nodes = [...this.failed].sort(byOrderAdded);
    const found: TaskRecord[] = [];
    for (const node of limit > 0 ? nodes : []) {
      if (!node || (id !== undefined && node.task.id !== id)) continue;
      if (state !== undefined && node.task.state !== state) continue;
      if (found.push(node.task) >= offset + limit) break;
    }
    return found.slice(offset);
  }

  /** By kind, the earliest time from which a task has had nothing to hold it back. */
  waitingSince(): Record<string, number> {
    if (this.oldest === null) {
      this.oldest = new Map();
      for (const node of this.nodes.values()) if (node.entry) this.noteAge(node);
    }
    return Object.fromEntries([...this.oldest].map(([kind, { task }]) => [kind, freeSince(task)]));
  }

  private noteAge(node: TaskNode): void {
    const { kind } = node.task;
    const other = this.oldest?.get(kind);
    if (!other || freeSince(node.task) < freeSince(other.task)) this.oldest?.set(kind, node);
  }

  private makeReady(node: TaskNode): void {
    this.ready.add(node);
    if (this.oldest) this.noteAge(node);
  }

  private *following(id: string): Iterable<TaskNode> {
    const start = this.nodes.get(id);
    if (start === undefined) return;
    let rest = this.lastPage?.last === start ? this.lastPage.rest : null;
    if (rest === null) {
      rest = this.nodes.values();
      while (rest.next().value !== start);
    }
    for (let next = rest.next(); !next.done; next = rest.next()) {
      this.lastPage = { last: next.value, rest };
      yield next.value;
    }
    this.lastPage = null;
  }

  /** Puts the task last, in place of any with its id. */
  add(task: TaskRecord): void {
    this.remove(task.id);
    const rank = (4 - task.priority) * PRIORITY_SPAN + this.added++;
    const node: TaskNode = { task, rank, before: null, after: null, entry: null };
    if (task.group !== null && heldGroup(task) !== null) {
      node.before = this.lastOfGroup.get(task.group) ?? null;
      if (node.before) node.before.after = node;
      this.lastOfGroup.set(task.group, node);
    }
    this.nodes.set(task.id, node);
    this.estimatedBytes += TASK_BYTES + task.body.length;
    this.index(node);
  }

  remove(id: string): void {
    const node = this.nodes.get(id);
    if (node === undefined) return;
    this.unindex(node);
    this.leaveGroup(node);
    this.nodes.delete(id);
    this.estimatedBytes -= TASK_BYTES + node.task.body.length;
  }

  /** The task keeps its position in the order. */
  replace(task: TaskRecord): void {
    const node = this.nodes.get(task.id) as TaskNode;
    this.unindex(node);
    node.task = task;
    if (heldGroup(task) === null) this.leaveGroup(node);
    this.index(node);
  }

  /** Null if another claim came first. `attempts` is what the task had when it was picked. */
  claim(id: string, attempts: number, owner: string, now: number): TaskRecord | null {
    const node = this.nodes.get(id);
    if (!node?.entry || node.task.attempt > attempts || node.task.runAt > now) return null;
    this.replace({ ...node.task, state: 'running', attempt: attempts + 1, owner, startedAt: now });
    return node.task;
  }

  private index(node: TaskNode): void {
    const { state, kind } = node.task;
    this.counts[state]++;
    this.waitingList = null;
    if (state !== 'waiting') this[state].add(node);
    else {
      this.waitingKinds.set(kind, (this.waitingKinds.get(kind) ?? 0) + 1);
      if (node.before === null) this.makeReady(node);
    }
  }

  private unindex(node: TaskNode): void {
    const { state, kind } = node.task;
    this.counts[state]--;
    this.waitingList = null;
    if (state !== 'waiting') this[state].delete(node);
    else {
      const left = (this.waitingKinds.get(kind) as number) - 1;
      if (left > 0) this.waitingKinds.set(kind, left);
      else this.waitingKinds.delete(kind);
      this.ready.remove(node);
      if (this.oldest?.get(kind) === node) this.oldest = null;
    }
  }

  private leaveGroup(node: TaskNode): void {
    const { before, after, task } = node;
    if (task.group === null) return;
    if (this.lastOfGroup.get(task.group) === node) {
      if (before) this.lastOfGroup.set(task.group, before);
      else this.lastOfGroup.delete(task.group);
    }
    if (before) before.after = after;
    if (after) after.before = before;
    if (after?.task.state === 'waiting' && before === null) this.makeReady(after);
    node.before = null;
    node.after = null;
  }
}

const freeSince = ({ addedAt, runAt }: TaskRecord) => Math.max(addedAt, runAt);

function byOrderAdded(a: TaskNode, b: TaskNode): number {
  return (a.rank % PRIORITY_SPAN) - (b.rank % PRIORITY_SPAN);
}
