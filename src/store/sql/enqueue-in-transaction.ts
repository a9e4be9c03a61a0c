import type { Addition, Admission } from '../contract.js';
import type { Existing } from '../transitions.js';
import { decide, type Known, limitsOf, namedIds, receiptsOf } from './admission.js';
import type { AppTransaction, Dialect } from './dialect.js';
import { toInboxRow } from './inbox.js';
import { receiptId } from './receipts.js';
import { stateOf } from './rows.js';
import {
  checkFitsAsSuccessor,
  perStatement,
  ROW_OVERHEAD,
  statementsWithin,
} from './statement-size.js';
import type { TaskRow } from './tables.js';

/** The last call on each of the app's connections. The next waits for it, and sees what it wrote. */
const lastCalls = new WeakMap<object, Promise<unknown>>();

/**
 * Appends to the inbox through the app's connection. The answers are by what that transaction
 * sees: a task whose id another has taken by the commit is then dropped as a duplicate.
 */
export function enqueueInTransaction(
  dialect: Dialect,
  additions: readonly Addition[],
  transaction: unknown,
): Promise<Admission[]> {
  const app = dialect.join(transaction);
  const call = async () => {
    const { answers } = decide(additions, await readKnown(app, additions));
    // A debounced enqueue changes the task that is there, whatever its answer.
    const isKept = ({ terms }: Addition, index: number) =>
      terms?.debounce || answers[index] === 'added';
    const kept = additions.filter(isKept);
    // Once it is committed nobody can be told, and a task that did not fit would block the inbox.
    for (const { task, idIsNew } of kept) if (!idIsNew) checkFitsAsSuccessor(dialect, task);
    const rows = kept.map(toInboxRow);
    const statements = [...perStatement(rows, ({ body }) => body.length)].flatMap((portion) =>
      statementsWithin(dialect.maxStatement - ROW_OVERHEAD, portion, (some) =>
        dialect.insert('inbox', some),
      ),
    );
    await app.write(statements);
    return answers;
  };
  const answers = lastCalls.get(app.connection)?.then(call, call) ?? call();
  lastCalls.set(app.connection, answers);
  return answers;
}

async function readKnown(app: AppTransaction, additions: readonly Addition[]): Promise<Known> {
  const known: Known = { tasks: new Map(), receipts: new Set(), size: 0 };
  for (const ids of perStatement(namedIds(additions))) {
    const rows = await app.find<Pick<TaskRow, 'id' | 'stage' | 'attempt' | 'extras'>>('tasks', ids);
    for (const { id, stage, attempt, extras } of rows)
      known.tasks.set(id, { state: stateOf(stage), attempt, ...JSON.parse(extras ?? '{}') });
    for (const { id } of await app.find<{ id: string }>('inbox', ids))
      known.tasks.set(id, { state: 'waiting', attempt: 0 } as Existing);
  }
  for (const receipt of receiptsOf(additions))
    if ((await app.find('receipts', [receiptId(receipt)])).length > 0) known.receipts.add(receipt);
  const limits = limitsOf(additions);
  if (limits.length > 0) {
    const least = Math.max(0, Math.min(...limits) - additions.length);
    known.size = await app.countTasks(least, Math.max(...limits));
  }
  return known;
}
