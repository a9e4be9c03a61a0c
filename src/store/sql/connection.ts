import { sql as raw } from 'kysely';
import type * as contract from '../contract.js';
import { LEASE_MS } from '../contract.js';
import { isFailure } from '../retention.js';
import type { Database } from './database.js';
import { enqueueBatcher } from './enqueue.js';
import { listRuns } from './history.js';
import type { HotPaths } from './hot-paths.js';
import { jobBatcher } from './jobs.js';
import { listMembers, poll } from './poll.js';
import { forgetReceipts } from './receipts.js';
import { restore } from './restore.js';
import { selectTasks, stateOf, toTask } from './rows.js';
import { listSavedRuns, listSaves, saveBatcher } from './saves.js';
import { migrateSchema } from './schema.js';
import { Stage } from './tables.js';
import { steerTask } from './tasks.js';
import { Trimmer } from './trimmer.js';

const DAY_MS = 86_400_000;
/** Removing a job moves its runs to a shared bucket, and counts as writing this many. */
const RUNS_PER_REMOVAL = 20;
/** Enough for a million delayed tasks that come due at once. */
const MAX_PASSES = 500;

/** Every write is as durable as the server makes it, so `durable` changes nothing. */
export class SqlConnection implements contract.Connection {
  readonly location: string;
  readonly remote = true;
  private readonly enqueues;
  private readonly jobWrites;
  private readonly saveWrites;
  private readonly endAndClaim;
  private readonly trimmer;
  private revision: number | null = null;
  private polling: Promise<unknown> = Promise.resolve();
  /** What the last poll saw, kept only for the turn of the event loop in which it resolved. */
  private polledMembers: contract.MemberState[] | null = null;

  constructor(
    private readonly database: Database,
    hotPaths: HotPaths,
    private readonly member: string,
  ) {
    this.location = `${database.dialect.name} tables ${database.prefix}*`;
    this.enqueues = enqueueBatcher(database);
    this.jobWrites = jobBatcher(database, hotPaths);
    this.saveWrites = saveBatcher(database, hotPaths);
    this.endAndClaim = hotPaths.handOver(database, member);
    this.trimmer = new Trimmer(database);
  }

  async open(): Promise<this> {
    await migrateSchema(this.database);
    const longAgo = raw<number>`${this.database.dialect.now} - ${DAY_MS}`;
    await this.database.transaction(async ({ sql, write }) =>
      write(sql.deleteFrom('members').where('expires_at', '<', longAgo)),
    );
    await this.renew('');
    return this;
  }

  poll(all = false): Promise<contract.Changes> {
    // One at a time, or a slow answer could undo a newer one in the caller's picture.
    const next = this.polling.then(async () => {
      const { changes, members, revision } = await poll(this.database, all ? null : this.revision);
      this.revision = revision;
      this.polledMembers = members;
      setImmediate(() => {
        this.polledMembers = null;
      });
      return changes;
    });
    this.polling = next.catch(() => {});
    return next;
  }

  async updateJobs(updates: readonly contract.JobUpdate[]) {
    if (updates.length === 0) return [];
    const versions = await this.jobWrites.add(updates);
    const runs = updates.flatMap((update) => update.runs ?? []);
    const moved = RUNS_PER_REMOVAL * updates.filter(({ remove }) => remove).length;
    await this.trimmer.wrote('jobs', runs.length + moved, runs.filter(isFailure).length + moved);
    return versions;
  }

  enqueue(task: contract.TaskRecord, terms?: contract.EnqueueTerms, idIsNew = false) {
    return this.enqueues.add({ task, terms, idIsNew });
  }

  async handOver(ends: readonly contract.TaskEnd[], want: contract.TaskWant | null) {
    const wanted = want && want.limit > 0 && want.kinds.length > 0 ? want : null;
    if (ends.length === 0 && !wanted) return { accepted: [], claimed: [] };
    let { accepted, claimed } = await this.endAndClaim(ends, wanted);
    // Each pass makes other tasks ready, so it is no retry and needs no pause.
    for (let passes = 1; claimed === null; passes++) {
      if (passes === MAX_PASSES)
        throw new Error(
          `Delayed tasks in the ${this.location} were still due after ${MAX_PASSES} batches had been made ready. Check that no trigger or rule undoes updates there`,
        );
      ({ claimed } = await this.endAndClaim([], wanted));
    }
    const failures = ends.filter(({ run }) => run && isFailure(run));
    await this.trimmer.wrote('tasks', ends.length, failures.length);
    return { accepted, claimed };
  }

  async steerTask(id: string, order: contract.TaskOrder) {
    const state = await this.database.transaction((transaction) =>
      steerTask(transaction, id, order),
    );
    await this.trimmer.wrote('tasks', 1, 0);
    return state;
  }

  save(run: contract.Fence, saves: readonly contract.Save[]) {
    return this.saveWrites.add({ run, saves });
  }

  saves(run: contract.RunKey, latest?: number) {
    return listSaves(this.database, run, latest);
  }

  savedRuns() {
    return listSavedRuns(this.database);
  }

  forgetReceipts(receipts: readonly string[]) {
    return forgetReceipts(this.database, receipts);
  }

  async receipts() {
    const all = this.database.sql.selectFrom('receipts').select('receipt');
    return (await this.database.query(all)).map(({ receipt }) => receipt);
  }

  restore(records: contract.Records) {
    return restore(this.database, records);
  }

  async configure(patch: contract.Settings) {
    const rows = Object.entries(patch).flatMap(([id, value]) =>
      value === undefined ? [] : { id, json: JSON.stringify(value) },
    );
    if (rows.length > 0) await this.database.query(this.database.upsert('settings', rows, 'json'));
  }

  async renew(catalog: string, activity = '') {
    const { database, member: id } = this;
    const lease = {
      id,
      catalog,
      activity,
      expires_at: raw<number>`${database.dialect.now} + ${LEASE_MS}`,
    };
    await database.query(database.upsert('members', [lease], 'catalog', 'activity', 'expires_at'));
  }

  async members() {
    return this.polledMembers ?? listMembers(this.database);
  }

  async tasks(query: contract.TaskQuery) {
    return (await this.database.query(selectTasks(this.database.sql, query))).map(toTask);
  }

  runs(query: contract.RunQuery) {
    return listRuns(this.database, query);
  }

  async inspect(withTimes = false): Promise<contract.Inspection> {
    const counts = this.database.sql
      .selectFrom('tasks')
      .select(['stage', 'kind', raw<number>`count(*)`.as('n')])
      .$if(withTimes, (query) =>
        query.select(raw<number>`min(greatest(added_at, run_at))`.as('since')),
      )
      .groupBy(['stage', 'kind']);
    const tasks = { waiting: 0, running: 0, failed: 0 };
    const kinds = new Set<string>();
    const earliest = new Map<string, number>();
    for (const { stage, kind, n, since = Infinity } of await this.database.query(counts)) {
      tasks[stateOf(stage)] += n;
      if (stateOf(stage) === 'waiting') kinds.add(kind);
      if (stage === Stage.ready || stage === Stage.delayed)
        earliest.set(kind, Math.min(since, earliest.get(kind) ?? Infinity));
    }
    const found = { tasks, waitingKinds: [...kinds], problems: [] };
    return withTimes ? { ...found, waitingSince: Object.fromEntries(earliest) } : found;
  }

  async close() {
    await this.enqueues.idle();
    const { database, member } = this;
    await database.query(database.sql.deleteFrom('members').where('id', '=', member));
  }
}
