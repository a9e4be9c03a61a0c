import type { Problem } from '../../model/problem.js';
import type { RunRecord } from '../../model/run.js';
import { Batcher, nextTick, portions } from '../batcher.js';
import type * as contract from '../contract.js';
import type { Admission } from '../transitions.js';
import type { Addition, Entry, Ledger, Outcome } from './ledger.js';

/** An entry is one line of the journal, which is the most that one bad byte can cost. */
const ENTRY_LIMITS = { items: 100, characters: 256 * 1024 };
const TASKS_PER_SYNC = 1000;

/** The contract's operations on a ledger. The memory and file stores add where its entries go. */
export abstract class LedgerConnection implements contract.Connection {
  private readonly enqueues = new Batcher<Addition, Admission>({
    gather: nextTick,
    size: () => TASKS_PER_SYNC,
    write: (batch) => this.addTasks(batch),
  });
  /** The jobs that have changed in `watched`, the ledger of the last poll, since that poll. */
  private readonly changed = new Set<string>();
  private watched: Ledger | null = null;

  constructor(
    readonly location: string,
    protected readonly member: contract.Member,
  ) {}

  abstract renew(catalog: string, activity?: string): Promise<void>;
  abstract members(): Promise<contract.MemberState[]>;

  /** The ledger, brought up to date. It is another one when the state had to be read afresh. */
  protected abstract read(): Promise<Ledger>;

  /**
   * Makes an entry from an up-to-date ledger, then writes and applies it. `make` may be called
   * more than once. If it gives null, nothing is written. With `locked`, processes take turns,
   * which is for entries that would often lose a race. Gives a promise only if it must wait.
   */
  protected abstract commit<E extends Entry>(
    make: (ledger: Ledger) => E | null,
    locked: boolean,
  ): Promise<Outcome<E> | null> | Outcome<E> | null;

  /** Resolves when all that was committed is on disk. */
  protected async sync(): Promise<void> {}

  protected problems(): Problem[] {
    return [];
  }

  async poll(all = false): Promise<contract.Changes> {
    const ledger = await this.read();
    const complete = all || ledger !== this.watched;
    const ids = [...(complete ? ledger.jobs.keys() : this.changed)];
    this.changed.clear();
    this.watched = ledger;
    ledger.watchers.add(this.changed);
    return {
      complete,
      jobs: ids.flatMap((id) => ledger.jobs.get(id) ?? []),
      removedJobs: ids.filter((id) => !ledger.jobs.has(id)),
      settings: ledger.settings,
      claims: Array.from(ledger.tasks.running, ({ task: { id, attempt, cancelling, owner } }) => {
        return { id, attempt, cancelling, owner: owner as string };
      }),
      nextTaskAt: ledger.tasks.ready.nextAt(),
    };
  }

  async updateJobs(all: readonly contract.JobUpdate[], durable: boolean) {
    let updates = all;
    const outcome = this.commit((ledger) => {
      updates = all.filter(({ id, version }) => version === (ledger.jobs.get(id)?.version ?? 0));
      return updates.length > 0 ? { type: 'jobs', updates } : null;
    }, true);
    const versions = (outcome instanceof Promise ? await outcome : outcome) ?? [];
    if (durable) await this.sync();
    if (updates.length === all.length) return versions;
    let index = 0;
    return all.map((update) => (update === updates[index] ? (versions[index++] ?? null) : null));
  }

  enqueue(task: contract.TaskRecord, terms?: contract.EnqueueTerms): Promise<Admission> {
    return this.enqueues.add({ task, terms });
  }

  async handOver(ends: readonly contract.TaskEnd[], want: contract.TaskWant | null) {
    const outcome = this.commit((ledger) => {
      const picked = want ? ledger.tasks.ready.pick(want) : [];
      if (picked.length === 0 && ends.length === 0) return null;
      const claims = picked.map(({ task }) => [task.id, task.attempt] as const);
      return { type: 'hand', ends, claims, owner: this.member.id, now: want?.now ?? 0 };
    }, true);
    return (outcome instanceof Promise ? await outcome : outcome) ?? { accepted: [], claimed: [] };
  }

  steerTask(id: string, order: contract.TaskOrder): Promise<contract.TaskState | null> {
    return this.write({ type: 'steer', id, order }, true);
  }

  async save(fence: contract.Fence, saves: readonly contract.Save[]): Promise<boolean> {
    const outcome = this.commit(() => ({ type: 'save', fence, saves }), false);
    return (outcome instanceof Promise ? await outcome : outcome) ?? false;
  }

  async saves(run: contract.RunKey, latest?: number): Promise<contract.Save[]> {
    return (await this.read()).saves.find(run, latest);
  }

  async savedRuns(): Promise<contract.RunKey[]> {
    return (await this.read()).saves.runs();
  }

  async forgetReceipts(receipts: readonly string[]): Promise<void> {
    await this.write({ type: 'forget', receipts }, false);
  }

  async receipts(): Promise<string[]> {
    return [...(await this.read()).receipts];
  }

  async restore(records: contract.Records): Promise<void> {
    await this.write({ type: 'restore', records }, true);
  }

  async configure(patch: contract.Settings, durable: boolean): Promise<void> {
    await this.write({ type: 'set', patch }, durable);
  }

  async tasks(query: contract.TaskQuery): Promise<contract.TaskRecord[]> {
    return (await this.read()).tasks.find(query);
  }

  async runs(query: contract.RunQuery): Promise<RunRecord[]> {
    return (await this.read()).history.find(query);
  }

  async inspect(withTimes = false): Promise<contract.Inspection> {
    const { tasks } = await this.read();
    const waitingKinds = [...tasks.waitingKinds.keys()];
    const found = { tasks: { ...tasks.counts }, waitingKinds, problems: this.problems() };
    return withTimes ? { ...found, waitingSince: tasks.waitingSince() } : found;
  }

  async close(): Promise<void> {
    await this.enqueues.idle();
    this.watched?.watchers.delete(this.changed);
  }

  private async addTasks(batch: Addition[]): Promise<Admission[]> {
    const admissions: Admission[] = [];
    for (const additions of portions(batch, ENTRY_LIMITS, ({ task }) => task.body.length)) {
      const outcome = await this.commit(() => ({ type: 'add', additions }), false);
      admissions.push(...(outcome as Admission[]));
    }
    await this.sync();
    return admissions;
  }

  private async write<E extends Entry>(entry: E, durable: boolean): Promise<Outcome<E> | null> {
    const outcome = await this.commit(() => entry, false);
    if (durable) await this.sync();
    return outcome;
  }
}
