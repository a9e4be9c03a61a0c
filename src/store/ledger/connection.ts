import type { Problem } from '../../model/problem.js';
import type { RunRecord } from '../../model/run.js';
import { Batcher, nextTick, portions } from '../batcher.js';
import type * as contract from '../contract.js';
import { holdsOf } from '../limits.js';
import { tallyOf } from '../tally.js';
import { checkRoomForKey } from './capacity.js';
import { Enqueuer } from './enqueuer.js';
import { ENTRY_LIMITS, type Entry, type Outcome } from './entry.js';
import type { Ledger } from './ledger.js';
import { type Cursor, countTasks, findTasks } from './task-query.js';

type SteerEntry = Extract<Entry, { type: 'steer' }>;

/** The contract's operations on a ledger. The memory and file stores add where its entries go. */
export abstract class LedgerConnection implements contract.Connection {
  private readonly enqueues = new Enqueuer({
    read: () => this.read(),
    commit: (make) => this.commit(make, false),
    commitAll: (entries) => this.commitTogether(entries),
    sync: () => this.sync(),
  });
  private readonly orders = new Batcher<SteerEntry, contract.TaskState | null>({
    gather: nextTick,
    size: () => ENTRY_LIMITS.items,
    write: async (entries) => {
      const states: (contract.TaskState | null)[] = [];
      for (const entry of entries) states.push(await this.write(entry, false));
      await this.sync();
      return states;
    },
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

  /** Writes and applies all of the entries or none, with no other entry between them. */
  protected abstract commitAll<E extends Entry>(entries: readonly E[]): Promise<Outcome<E>[]>;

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
      claims: Array.from(ledger.tasks.running, (row) => {
        const { id, kind, attempt, cancelling, owner } = ledger.tasks.at(row);
        return { id, kind, attempt, cancelling, owner: owner as string };
      }),
      nextTasks: ledger.tasks.ready.nextTimes(),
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

  enqueue(task: contract.TaskRecord, terms?: contract.EnqueueTerms): Promise<contract.Admission> {
    return this.enqueues.add({ task, terms });
  }

  enqueueAll(additions: readonly contract.Addition[]): Promise<contract.Admission[]> {
    return this.enqueues.addAll(additions);
  }

  async handOver(ends: readonly contract.TaskEnd[], want: contract.TaskWant | null) {
    let starts: Ledger['starts'] | undefined;
    const outcome = this.commit((ledger) => {
      const claims = want ? ledger.pick(want) : [];
      starts = ledger.starts;
      if (claims.length === 0 && ends.length === 0) return null;
      const limits = claims.length > 0 ? want?.limits : undefined;
      return { type: 'hand', ends, claims, owner: this.member.id, now: want?.now ?? 0, limits };
    }, true);
    const answer = (outcome instanceof Promise ? await outcome : outcome) ?? {
      accepted: [],
      claimed: [],
    };
    return want?.limits && starts ? { ...answer, ...holdsOf(starts, want) } : answer;
  }

  steerTask(id: string, order: contract.TaskOrder): Promise<contract.TaskState | null> {
    return this.orders.add({ type: 'steer', id, order });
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

  async claimKey(key: contract.Key): Promise<boolean> {
    const isWon = await this.commit(({ keys }) => {
      if (keys.isTaken(key)) return null;
      checkRoomForKey(keys, key);
      return { type: 'claimKey', key };
    }, false);
    if (isWon) await this.sync();
    return isWon ?? false;
  }

  async releaseKey(id: string): Promise<void> {
    await this.write({ type: 'releaseKey', id }, true);
  }

  async keys(): Promise<contract.Key[]> {
    return (await this.read()).keys.all();
  }

  async restore(records: contract.Records): Promise<void> {
    // A reader has to hold a whole entry in memory, so many large tasks are several.
    const some = portions(records.tasks ?? [], ENTRY_LIMITS, ({ body }) => body.length);
    const [first, ...rest] = some;
    const parts = [{ ...records, tasks: first }, ...rest.map((tasks) => ({ tasks }))];
    await this.commitTogether(parts.map((part) => ({ type: 'restore', records: part })));
    await this.sync();
  }

  async configure(patch: contract.Settings, durable: boolean): Promise<void> {
    // JSON has no undefined, so only this process would see such a setting removed.
    const given = Object.entries(patch).filter(([, value]) => value !== undefined);
    await this.write({ type: 'set', patch: Object.fromEntries(given) }, durable);
  }

  async tasks(query: contract.TaskQuery): Promise<contract.TaskRecord[]> {
    return findTasks((await this.read()).tasks, query).tasks;
  }

  async taskPage(query: contract.TaskQuery, cursor?: contract.TaskCursor) {
    return findTasks((await this.read()).tasks, query, cursor as Cursor | undefined);
  }

  async tally(group?: string): Promise<Record<string, contract.Tally>> {
    const { tasks, starts } = await this.read();
    return tallyOf(countTasks(tasks, group), starts);
  }

  async runs(query: contract.RunQuery): Promise<RunRecord[]> {
    return (await this.read()).history.find(query);
  }

  async inspect(withTimes = false): Promise<contract.Inspection> {
    const { tasks, starts } = await this.read();
    const waitingKinds = tasks.ready.waitingKinds();
    const found = { tasks: { ...tasks.counts }, waitingKinds, problems: this.problems() };
    if (!withTimes) return found;
    return {
      ...found,
      waitingSince: tasks.ready.waitingSince(),
      starts: Object.fromEntries(starts),
    };
  }

  async close(): Promise<void> {
    await this.enqueues.idle();
    await this.orders.idle();
    this.watched?.watchers.delete(this.changed);
  }

  private async commitTogether<E extends Entry>(entries: readonly E[]): Promise<Outcome<E>[]> {
    if (entries.length > 1) return this.commitAll(entries);
    return entries[0] ? [(await this.write(entries[0], false)) as Outcome<E>] : [];
  }

  private async write<E extends Entry>(entry: E, durable: boolean): Promise<Outcome<E> | null> {
    const outcome = await this.commit(() => entry, false);
    if (durable) await this.sync();
    return outcome;
  }
}
