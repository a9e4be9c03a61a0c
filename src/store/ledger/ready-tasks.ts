import { Heap } from '../../model/heap.js';
import type { TaskRecord, TaskWant } from '../contract.js';

/** A task's place in the order added and in its group. */
export interface Place {
  task: TaskRecord;
  /** Sorts by priority, then by the order added. */
  readonly rank: number;
  before: Place | null;
  after: Place | null;
  /** Its entry among the ready tasks. Any other entry that points here is stale. */
  ticket: Ticket | null;
}

interface Ticket {
  place: Place | null;
}

/** The tasks that nothing but their `runAt` holds back, indexed for claiming. */
export class ReadyTasks {
  private readonly delayed = new Heap<Ticket>();
  private readonly byKind = new Map<string, Heap<Ticket>>();

  add(place: Place): void {
    this.remove(place);
    place.ticket = { place };
    if (place.task.runAt > 0) this.delayed.push(place.task.runAt, place.ticket);
    else this.release(place.ticket);
  }

  remove(place: Place): void {
    if (place.ticket === null) return;
    place.ticket.place = null;
    place.ticket = null;
    // Keeps the heaps of a process that only watches others claim from growing.
    topOf(this.delayed);
    topOf(this.byKind.get(place.task.kind));
  }

  nextAt(): number {
    for (const [kind, heap] of this.byKind) {
      if (topOf(heap) !== null) return 0;
      this.byKind.delete(kind);
    }
    topOf(this.delayed);
    return this.delayed.topKey;
  }

  /** The best tasks to claim. They stay listed, since the claim may fail. */
  pick({ limit, kinds, now }: TaskWant): Place[] {
    while (this.delayed.topKey <= now) this.release(this.delayed.pop() as Ticket);
    const picked: Place[] = [];
    while (picked.length < limit) {
      const best = this.bestOf(kinds);
      if (best === null) break;
      const place = best.top?.place as Place;
      // The clock may have gone back since it was released.
      if (place.task.runAt > now) this.delayed.push(place.task.runAt, best.pop() as Ticket);
      else if (picked.push(place) < limit) best.pop();
      else return this.putBack(picked, picked.length - 1);
    }
    return this.putBack(picked, picked.length);
  }

  private putBack(picked: Place[], popped: number): Place[] {
    for (let index = 0; index < popped; index++) this.release(picked[index]?.ticket as Ticket);
    return picked;
  }

  private bestOf(kinds: readonly string[]): Heap<Ticket> | null {
    let best: Heap<Ticket> | null = null;
    for (const [kind, heap] of this.byKind) {
      if (topOf(heap) === null || (best !== null && best.topKey < heap.topKey)) continue;
      if (kinds.includes(kind)) best = heap;
    }
    return best;
  }

  private release(ticket: Ticket): void {
    if (ticket.place === null) return;
    const { kind } = ticket.place.task;
    let heap = this.byKind.get(kind);
    if (heap === undefined) {
      heap = new Heap();
      this.byKind.set(kind, heap);
    }
    heap.push(ticket.place.rank, ticket);
  }
}

/** Drops stale tickets from the top. */
function topOf(heap: Heap<Ticket> | undefined): Place | null {
  while (heap?.top?.place === null) heap.pop();
  return heap?.top?.place ?? null;
}
