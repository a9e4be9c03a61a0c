import type { TaskQuery, TaskRecord, TaskState } from '../contract.js';
import { type Place, ReadyTasks } from './ready-tasks.js';

const TASK_BYTES = 110;
const FAR_OFFSET = 1000;
const PRIORITY_SPAN = 2 ** 48;

/** Tasks in the order added. Records are never changed in place, so a snapshot can share them. */
export class TaskTable {
  readonly ready = new ReadyTasks();
  readonly counts: Record<TaskState, number> = { waiting: 0, running: 0, failed: 0 };
  readonly waitingKinds = new Map<string, number>();
  readonly running = new Set<Place>();
  /** Roughly the bytes that it takes on disk. */
  weight = 0;
  private readonly places = new Map<string, Place>();
  private readonly failed = new Set<Place>();
  private readonly lastOfGroup = new Map<string, Place>();
  private added = 0;
  /** Where the last page of `after` ended, as a Map cannot be entered in the middle. */
  private reading: { last: Place; rest: Iterator<Place> } | null = null;
  /** For pages far down the queue, until it next changes. */
  private waiting: TaskRecord[] | null = null;

  get(id: string): TaskRecord | undefined {
    return this.places.get(id)?.task;
  }

  all(): TaskRecord[] {
    return Array.from(this.places.values(), (place) => place.task);
  }

  find({ id, state, after, limit, offset = 0 }: TaskQuery): TaskRecord[] {
    if (state === 'waiting' && offset > FAR_OFFSET && (id ?? after) === undefined) {
      this.waiting ??= this.all().filter((task) => task.state === 'waiting');
      return this.waiting.slice(offset, offset + limit);
    }
    let places: Iterable<Place | undefined> = this.places.values();
    if (after !== undefined) places = this.following(after);
    else if (id !== undefined) places = [this.places.get(id)];
    else if (state === 'running') places = [...this.running].sort(byOrderAdded);
    else if (state === 'failed') places = [...this.failed].sort(byOrderAdded);
    const found: TaskRecord[] = [];
    for (const place of limit > 0 ? places : []) {
      if (!place || (id !== undefined && place.task.id !== id)) continue;
      if (state !== undefined && place.task.state !== state) continue;
      if (found.push(place.task) >= offset + limit) break;
    }
    return found.slice(offset);
  }

  private *following(id: string): Iterable<Place> {
    const start = this.places.get(id);
    if (start === undefined) return;
    let rest = this.reading?.last === start ? this.reading.rest : null;
    if (rest === null) {
      rest = this.places.values();
      while (rest.next().value !== start);
    }
    for (let next = rest.next(); !next.done; next = rest.next()) {
      this.reading = { last: next.value, rest };
      yield next.value;
    }
    this.reading = null;
  }

  /** Puts the task last, in place of any with its id. */
  add(task: TaskRecord): void {
    this.remove(task.id);
    const rank = (4 - task.priority) * PRIORITY_SPAN + this.added++;
    const place: Place = { task, rank, before: null, after: null, ticket: null };
    if (task.group !== null && task.state !== 'failed') {
      place.before = this.lastOfGroup.get(task.group) ?? null;
      if (place.before) place.before.after = place;
      this.lastOfGroup.set(task.group, place);
    }
    this.places.set(task.id, place);
    this.weight += TASK_BYTES + task.body.length;
    this.enter(place);
  }

  remove(id: string): void {
    const place = this.places.get(id);
    if (place === undefined) return;
    this.leave(place);
    this.leaveGroup(place);
    this.places.delete(id);
    this.weight -= TASK_BYTES + place.task.body.length;
  }

  /** The task keeps its place. */
  replace(task: TaskRecord): void {
    const place = this.places.get(task.id) as Place;
    this.leave(place);
    place.task = task;
    if (task.state === 'failed') this.leaveGroup(place);
    this.enter(place);
  }

  claim(id: string, attempts: number, owner: string, now: number): TaskRecord | null {
    const place = this.places.get(id);
    if (!place?.ticket || place.task.attempt > attempts || place.task.runAt > now) return null;
    this.replace({ ...place.task, state: 'running', attempt: attempts + 1, owner, startedAt: now });
    return place.task;
  }

  private enter(place: Place): void {
    const { state, kind } = place.task;
    this.counts[state]++;
    this.waiting = null;
    if (state !== 'waiting') this[state].add(place);
    else {
      this.waitingKinds.set(kind, (this.waitingKinds.get(kind) ?? 0) + 1);
      if (place.before === null) this.ready.add(place);
    }
  }

  private leave(place: Place): void {
    const { state, kind } = place.task;
    this.counts[state]--;
    this.waiting = null;
    if (state !== 'waiting') this[state].delete(place);
    else {
      const left = (this.waitingKinds.get(kind) as number) - 1;
      if (left > 0) this.waitingKinds.set(kind, left);
      else this.waitingKinds.delete(kind);
      this.ready.remove(place);
    }
  }

  private leaveGroup(place: Place): void {
    const { before, after, task } = place;
    if (task.group === null) return;
    if (this.lastOfGroup.get(task.group) === place) {
      if (before) this.lastOfGroup.set(task.group, before);
      else this.lastOfGroup.delete(task.group);
    }
    if (before) before.after = after;
    if (after) after.before = before;
    if (after?.task.state === 'waiting' && before === null) this.ready.add(after);
    place.before = null;
    place.after = null;
  }
}

function byOrderAdded(a: Place, b: Place): number {
  return (a.rank % PRIORITY_SPAN) - (b.rank % PRIORITY_SPAN);
}
