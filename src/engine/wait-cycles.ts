import { refusal } from '../model/refusal.js';
import type { Limit } from '../store/contract.js';
import type { Attempt } from './attempt.js';
import type { Claim } from './source.js';
import { kindOf } from './tasks/records.js';

/** What a run holds while it is running: its id, its group or a share of its handler's limit. */
interface Resource {
  key: string;
  /** How many runs can hold it at once. */
  capacity: number;
  /** The refusal of a wait for it. */
  why: string;
}

type TaskFacts = Pick<Claim, 'id' | 'group' | 'action'>;

/** Which of this process's runs wait for which others, to refuse a wait that could never end. */
export class WaitCycles {
  /** For each waiting run, what each of the runs that it waits for needs. */
  private readonly waits = new Map<Attempt, Set<Resource[]>>();
  /** By a resource's key, the waiting runs that hold it. */
  private readonly holders = new Map<string, Set<Attempt>>();

  constructor(private readonly limits: Readonly<Record<string, Limit>>) {}

  /** Gives a function that ends the wait. Throws if the task could start only after the caller. */
  addTask(caller: Attempt, task: TaskFacts): () => void {
    const needs = this.resourcesOf(task);
    const end = this.add(caller, needs);
    const stuck = this.stuckWith(caller, needs);
    const lacking = needs.find((resource) => this.isTaken(resource, stuck));
    if (lacking === undefined) return end;
    end();
    throw refusal('conflict', lacking.why);
  }

  /** Gives a function that ends the wait. */
  addJobRun(caller: Attempt, id: string): () => void {
    return this.add(caller, [jobRun(id)]);
  }

  private add(caller: Attempt, needs: Resource[]): () => void {
    const { waits, holders } = this;
    const { claim } = caller;
    const held = claim.jobId === null ? this.resourcesOf(claim) : [jobRun(claim.id)];
    const own = waits.get(caller) ?? new Set();
    waits.set(caller, own.add(needs));
    for (const { key } of held) holders.set(key, (holders.get(key) ?? new Set()).add(caller));
    return () => {
      if (!own.delete(needs) || own.size > 0) return;
      waits.delete(caller);
      for (const { key } of held) {
        holders.get(key)?.delete(caller);
        if (holders.get(key)?.size === 0) holders.delete(key);
      }
    };
  }

  /** Of the runs on which these needs depend, those that cannot end before the caller does. */
  private stuckWith(caller: Attempt, needs: Resource[]): Set<Attempt> {
    const needsOf = (run: Attempt) =>
      run === caller ? needs : [...(this.waits.get(run) ?? [])].flat();
    // It grows as it is walked.
    const stuck = new Set([caller]);
    for (const run of stuck) {
      for (const resource of needsOf(run)) {
        for (const holder of this.filling(resource)) if (!holder.stopReason) stuck.add(holder);
      }
    }
    // Each run that can end may let others end.
    for (let before = Infinity; stuck.size < before; ) {
      before = stuck.size;
      for (const run of stuck) {
        const canEnd = !needsOf(run).some((resource) => this.isTaken(resource, stuck));
        if (canEnd && run !== caller) stuck.delete(run);
      }
    }
    return stuck;
  }

  private isTaken(resource: Resource, by: ReadonlySet<Attempt>): boolean {
    return this.filling(resource).filter((holder) => by.has(holder)).length >= resource.capacity;
  }

  /** The waiting runs that hold it, or none if they do not use up its capacity. */
  private filling({ key, capacity }: Resource): Attempt[] {
    const holders = this.holders.get(key);
    return holders && holders.size >= capacity ? [...holders] : [];
  }

  private resourcesOf({ id, group, action }: TaskFacts): Resource[] {
    const kind = kindOf(action);
    const capacity = this.limits[kind]?.concurrency;
    const resources: Resource[] = [];
    if (capacity !== undefined) {
      const why =
        "A task cannot wait for this one, since its handler's concurrency limit is taken up by waiting tasks, and would never let it start";
      resources.push({ key: `kind ${kind}`, capacity, why });
    }
    if (group !== null) {
      const why = `A task of group "${group}" cannot wait for another of that group, directly or through other tasks: it would start only after the first has ended`;
      resources.push({ key: `group ${group}`, capacity: 1, why });
    }
    const why = `Task "${id}" cannot wait for itself. Use another id`;
    return [...resources, { key: `task ${id}`, capacity: 1, why }];
  }
}

function jobRun(id: string): Resource {
  return { key: `job ${id}`, capacity: 1, why: '' };
}
