import type * as contract from '../contract.js';
import { isFailure } from '../retention.js';
import { tallyOf } from '../tally.js';
import type { Database } from './database.js';
import { enqueueBatcher } from './enqueue.js';
import { enqueueInTransaction } from './enqueue-in-transaction.js';
import { listRuns } from './history.js';
import type { Backend, HotPaths } from './hot-paths.js';
import { emptyInbox } from './inbox.js';
import { jobBatcher } from './jobs.js';
import { claimKey, listKeys, releaseKey } from './keys.js';
import { endLease, forgetOldLeases, renewLease } from './leases.js';
import { type DatabaseOptions, openDatabase } from './open-database.js';
import { listMembers, poll } from './poll.js';
import { forgetReceipts, listReceipts } from './receipts.js';
import { restore } from './restore.js';
import { listSavedRuns, listSaves, saveBatcher } from './saves.js';
import { locationOf, migrateSchema } from './schema.js';
import { listStarts } from './starts.js';
import { cutToFit } from './statement-size.js';
import { steeringBatcher } from './steering.js';
import { countByKind, countTasks, listTasks } from './task-queries.js';
import { Trimmer } from './trimmer.js';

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
  private readonly orders;
  private readonly endAndClaim;
  private readonly trimmer;
  private revision: number | null = null;
  private polling: Promise<unknown> = Promise.resolve();
  /** What the last poll saw, kept only for the turn of the event loop in which it resolved. */
  private polledMembers: contract.MemberState[] | null = null;

  private constructor(
    private readonly database: Database,
    hotPaths: HotPaths,
    private readonly member: string,
  ) {
    this.location = locationOf(database.dialect);
    this.enqueues = enqueueBatcher(database);
    this.jobWrites = jobBatcher(database, hotPaths);
    this.saveWrites = saveBatcher(database, hotPaths);
    this.orders = steeringBatcher(database);
    this.endAndClaim = hotPaths.handOver(database, member);
    this.trimmer = new Trimmer(database);
  }

  static async open(
    backend: Backend,
    options: DatabaseOptions,
    member: string,
  ): Promise<SqlConnection> {
    const { dialect, database } = await openDatabase(backend, options);
    await migrateSchema(database);
    await forgetOldLeases(database);
    const connection = new SqlConnection(database, dialect, member);
    await connection.renew('');
    return connection;
  }

  poll(all = false): Promise<contract.Changes> {
    // One at a time, or a slow answer could undo a newer one in the caller's picture.
    const next = this.polling.then(async () => {
      const since = all ? null : this.revision;
      let polled = await poll(this.database, since);
      if (polled.hasInbox) {
        await emptyInbox(this.database);
        polled = await poll(this.database, since);
      }
      const { changes, members, revision } = polled;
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
    const versions = await this.jobWrites.add(
      updates.map((update) =>
        update.runs
          ? { ...update, runs: update.runs.map((run) => cutToFit(this.database.dialect, run)) }
          : update,
      ),
    );
    const runs = updates.flatMap((update) => update.runs ?? []);
    const moved = RUNS_PER_REMOVAL * updates.filter(({ remove }) => remove).length;
    await this.trimmer.wrote('jobs', runs.length + moved, runs.filter(isFailure).length + moved);
    return versions;
  }

  async enqueue(task: contract.TaskRecord, terms?: contract.EnqueueTerms, idIsNew = false) {
    const [admission] = await this.enqueues.add([{ task, terms, idIsNew }]);
    return admission as contract.Admission;
  }

  /** With `transaction` it does not touch the pool, whose last connection that may be. */
  async enqueueAll(additions: readonly contract.Addition[], transaction?: unknown) {
    if (transaction !== undefined)
      return enqueueInTransaction(this.database.dialect, additions, transaction);
    return additions.length === 0 ? [] : this.enqueues.add(additions);
  }

  async handOver(ends: readonly contract.TaskEnd[], want: contract.TaskWant | null) {
    const wanted = want && want.limit > 0 && want.kinds.length > 0 ? want : null;
    if (ends.length === 0 && !wanted) return { accepted: [], claimed: [] };
    const fitting = ends.map((end) => cutToFit(this.database.dialect, end));
    let { claimed, ...answer } = await this.endAndClaim(fitting, wanted, false);
    // Each pass makes other tasks ready, so it is no retry and needs no pause.
    for (let passes = 1; typeof claimed === 'string'; passes++) {
      if (passes === MAX_PASSES)
        throw new Error(
          `Delayed tasks in the ${this.location} were still due after ${MAX_PASSES} batches had been made ready. Check that no trigger or rule undoes updates there`,
        );
      if (claimed === 'inbox') await emptyInbox(this.database);
      // The app may commit tasks without a pause, and those must not keep a claim waiting.
      const next = await this.endAndClaim([], wanted, claimed === 'inbox');
      claimed = next.claimed;
      if (next.heldUntil) answer.heldUntil = next.heldUntil;
    }
    const failures = ends.filter(({ run }) => run && isFailure(run));
    await this.trimmer.wrote('tasks', ends.length, failures.length);
    return { ...answer, claimed };
  }

  async steerTask(id: string, order: contract.TaskOrder) {
    const state = await this.orders.add({ id, order: cutToFit(this.database.dialect, order) });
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

  receipts() {
    return listReceipts(this.database);
  }

  claimKey(key: contract.Key) {
    return claimKey(this.database, key);
  }

  releaseKey(id: string) {
    return releaseKey(this.database, id);
  }

  keys() {
    return listKeys(this.database);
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

  renew(catalog: string, activity = '') {
    return renewLease(this.database, { id: this.member, catalog, activity });
  }

  async members() {
    return this.polledMembers ?? listMembers(this.database);
  }

  async tasks(query: contract.TaskQuery) {
    return (await this.taskPage(query)).tasks;
  }

  async taskPage(query: contract.TaskQuery, cursor?: contract.TaskCursor) {
    await emptyInbox(this.database);
    return listTasks(this.database, query, cursor as number | undefined);
  }

  async tally(group?: string) {
    await emptyInbox(this.database);
    const counts = await countByKind(this.database, group);
    return tallyOf(counts, Object.entries(await listStarts(this.database)));
  }

  runs(query: contract.RunQuery) {
    return listRuns(this.database, query);
  }

  async inspect(withTimes = false): Promise<contract.Inspection> {
    await emptyInbox(this.database);
    const counts = await countTasks(this.database, withTimes);
    return withTimes ? { ...counts, starts: await listStarts(this.database) } : counts;
  }

  async close() {
    const batchers = [this.enqueues, this.jobWrites, this.saveWrites, this.orders];
    await Promise.all(batchers.map((batcher) => batcher.idle()));
    await endLease(this.database, this.member);
  }
}
