import type { Addition, Admission } from '../contract.js';
import { admitAll } from './admission.js';
import type { Database } from './database.js';
import { emptyInbox } from './inbox.js';
import { toRow } from './rows.js';
import { sharedWrites } from './shared-writes.js';
import { STATEMENT_LIMITS } from './statement-size.js';
import { insertTasks } from './task-writes.js';

type Call = readonly Addition[];

/** Writes overlapping calls together, one transaction at a time, which keeps their order. */
export function enqueueBatcher(database: Database) {
  return sharedWrites<Call, Admission[]>(callsThatFit, async (calls) => {
    const answers = await addAll(database, calls.flat());
    return calls.map((call) => answers.splice(0, call.length));
  });
}

async function addAll(database: Database, additions: Call): Promise<Admission[]> {
  if (additions.some(({ task, terms, idIsNew }) => !idIsNew || terms || task.group !== null)) {
    // What the app has committed comes first, for its ids and in its groups.
    await emptyInbox(database);
    return database.transaction((transaction) => admitAll(transaction, additions));
  }
  // Nothing in the tables bears on these answers.
  const tasks = additions.map(({ task }) => task);
  const { dialect } = database;
  const insert = callsThatFit([additions]) > 0 && dialect.insert('tasks', tasks.map(toRow));
  if (insert && insert.length <= dialect.maxStatement) await database.query(insert);
  else await database.transaction((transaction) => insertTasks(transaction, tasks));
  return tasks.map(() => 'added');
}

/** Counts the first calls that go into one statement. */
function callsThatFit(calls: readonly Call[]): number {
  let { items, characters } = STATEMENT_LIMITS;
  for (const [count, call] of calls.entries()) {
    for (const { task } of call) {
      characters -= task.body.length;
      if (--items < 0 || characters < 0) return count;
    }
  }
  return calls.length;
}
