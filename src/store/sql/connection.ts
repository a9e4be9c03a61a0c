import { sql as raw } from 'kysely';
import type * as contract from '../contract.js';
import { LEASE_MS } from '../contract.js';
import type { Database } from './database.js';
import type { HandOverCall } from './dialect.js';
import { enqueueBatcher } from './enqueue.js';
import { everySoManyRecords, listRuns, Trimmer } from './history.js';
import { forgetRemovals, jobBatcher } from './jobs.js';
import { listMembers, poll } from './poll.js';
import { forgetReceipts } from './receipts.js';
import { restore } from './restore.js';
import { selectTasks, stateOf, toTask } from './rows.js';
import { migrateSchema } from './schema.js';
import { steerTask } from './tasks.js';

const DAY_MS = 86_400_000;
/** Enough for a million delayed tasks that come due at once. */
const MAX_PASSES = 500;

/** Every write is as durable as the server makes it, so `durable` changes nothing. */
export class SqlConnection implements contract.Connection {
  readonly location: string;
  readonly remote = true;
  private readonly enqueues;
  private readonly jobWrites;
  private readonly endAndClaim: HandOverCall;
  /** These two are told how many records were written, and trim history from time to time. */
  private readonly wroteJobs: (records: number) => Promise<void>;
  private readonly endedTasks: (records: number) => Promise<void>;
  private revision: number | null = null;
  private polling: Promise<unknown> = Promise.resolve();
  /** What the last poll saw, kept only for the turn of the event loop in which it resolved. */
  private polledMembers: contract.MemberState[] | null = null;

  static async open(database: Database, member: string): Promise<contract.Connection> {
    await migrateSchema(database);
    const longAgo = raw<number>`${database.now} - ${DAY_MS}`;
    await database.transaction(async ({ sql, write }) =>
      write(sql.deleteFrom('members').where('expires_at', '<', longAgo)),
    );
    const connection = new SqlConnection(database, member);
    await connection.renew('');
    return connection;
  }

  private constructor(
    private readonly database: Database,
    private readonly member: string,
  ) {
    this.location = `${database.dialect.name} tables ${database.prefix}*`;
    this.enqueues = enqueueBatcher(database);
    this.jobWrites = jobBatcher(database);
    this.endAndClaim = database.dialect.handOver(database, member);
    const trimmer = new Trimmer(database);
    this.endedTasks = everySoManyRecords(750, () => trimmer.trimTasks());
    this.wroteJobs = everySoManyRecords(400, () =>
      trimmer.trimJobs().then(() => forgetRemovals(database)),
    );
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
    await this.wroteJobs(
      updates.reduce((sum, { runs, remove }) => sum + (runs?.length ?? 0) + (remove ? 20 : 0), 0),
    );
    return versions;
  }

  enqueue(task: contract.TaskRecord, terms?: contract.EnqueueTerms, idIsNew = false) {
    return this.enqueues.add({ task, terms, idIsNew });
  }

  async handOver(
    ends: readonly contract.TaskEnd[],
    want: contract.TaskWant | null,
  ): Promise<contract.HandOver> {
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
    await this.endedTasks(ends.length);
    return { accepted, claimed };
  }

  async steerTask(id: string, order: contract.TaskOrder) {
    const state = await this.database.transaction((transaction) =>
      steerTask(transaction, id, order),
    );
    await this.endedTasks(1);
    return state;
  }

  forgetReceipts(receipts: readonly string[]) {
    return forgetReceipts(this.database, receipts);
  }

  async receipts() {
    const rows = await this.database.query(
      this.database.sql.selectFrom('receipts').select('receipt'),
    );
    return rows.map(({ receipt }) => receipt);
  }

  restore(records: contract.Records) {
    return restore(this.database, records);
  }

  async configure(patch: contract.Settings) {
    const { sql, dialect } = this.database;
    const rows = Object.entries(patch).flatMap(([id, value]) =>
      value === undefined ? [] : { id, json: JSON.stringify(value) },
    );
    if (rows.length === 0) return;
    await this.database.query(
      dialect.upsert(sql.insertInto('settings').values(rows), (offered) => ({
        json: offered('json'),
      })),
    );
  }

  async renew(catalog: string) {
    const { sql, dialect } = this.database;
    const lease = sql
      .insertInto('members')
      .values({ id: this.member, catalog, expires_at: raw`${dialect.now} + ${LEASE_MS}` });
    await this.database.query(
      dialect.upsert(lease, (offered) => ({
        catalog: offered('catalog'),
        expires_at: offered('expires_at'),
      })),
    );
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

  async inspect(): Promise<contract.Inspection> {
    const counts = this.database.sql
      .selectFrom('tasks')
      .select(['stage', 'kind', raw<number>`count(*)`.as('n')])
      .groupBy(['stage', 'kind']);
    const tasks = { waiting: 0, running: 0, failed: 0 };
    const kinds = new Set<string>();
    for (const { stage, kind, n } of await this.database.query(counts)) {
      tasks[stateOf(stage)] += n;
      if (stateOf(stage) === 'waiting') kinds.add(kind);
    }
    return { tasks, waitingKinds: [...kinds], problems: [] };
  }

  async close() {
    await this.enqueues.idle();
    await this.database.query(
      this.database.sql.deleteFrom('members').where('id', '=', this.member),
    );
  }
}
