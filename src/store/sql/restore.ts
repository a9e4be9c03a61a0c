import type { Records } from '../contract.js';
import type { Database } from './database.js';
import { lockGroups } from './groups.js';
import { insertRuns, jobRunRow, REMOVED_BUCKET, runRow, taskBucket } from './history.js';
import { updateJobs } from './jobs.js';
import { putKeys } from './keys.js';
import { insertReceipts } from './receipts.js';
import { putSaves } from './saves.js';
import { putStarts } from './starts.js';
import { perStatement } from './statement-size.js';
import { insertTasks } from './task-writes.js';

export async function restore(database: Database, records: Records): Promise<void> {
  const { jobs = [], tasks = [], saves = [], starts = {}, receipts = [], runs = [] } = records;
  const unconditional = jobs.map((job) => ({ ...job, version: undefined }));
  if (jobs.length > 0) await updateJobs(database, unconditional);
  await database.transaction(async (transaction) => {
    lockGroups(transaction, tasks);
    await insertTasks(transaction, tasks);
    putSaves(database, transaction, saves);
    putStarts(database, transaction, Object.entries(starts));
    insertReceipts(transaction, receipts);
    putKeys(database, transaction, records.keys ?? []);

    const present = new Set<string>();
    const all = database.sql.selectFrom('jobs').select(['id', 'removed']);
    for (const ids of perStatement(runs.flatMap(({ jobId }) => jobId ?? []))) {
      const rows = await transaction.read(all.where('id', 'in', ids));
      for (const { id, removed } of rows) if (!removed) present.add(id);
    }
    const bucketed = runs.map((run) => {
      if (run.jobId === null) return runRow(run, taskBucket(false));
      return present.has(run.jobId) ? jobRunRow(run, run.jobId) : runRow(run, REMOVED_BUCKET);
    });
    insertRuns(transaction, bucketed);
  });
}
