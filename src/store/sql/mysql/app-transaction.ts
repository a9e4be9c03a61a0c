import type { AppTransaction, Row } from '../dialect.js';
import { Stage } from '../tables.js';
import { type Client, literal, query } from './client.js';

const HANDLE = 'visitcron_handle';
const SAVEPOINT = 'visitcron_enqueue';

export function joinTransaction(given: unknown, p: string): AppTransaction {
  // A connection of mysql2/promise wraps one that takes callbacks.
  const plain = ((given as { connection?: unknown } | null)?.connection ?? given ?? {}) as object;
  if (!['query', 'beginTransaction', 'addCommand'].every((method) => method in Object(plain)))
    throw new TypeError(
      'transaction must be the mysql2 connection on which you began it, as `await pool.getConnection()` gives. A pool, or the transaction object of a query builder, will not do.',
    );
  const client = plain as Client;

  /**
   * At the level SERIALIZABLE a select locks what it reads, and a session cannot ask for the level
   * of its open transaction. HANDLER reads the transaction's snapshot with no lock at any level.
   */
  async function readUnlocked(table: string, reads: readonly string[]): Promise<Row[]> {
    await query(client, `handler ${p}${table} open as ${HANDLE}`);
    try {
      const found: Row[][] = [];
      for (const read of reads) found.push(await query(client, `handler ${HANDLE} read ${read}`));
      return found.flat();
    } finally {
      await query(client, `handler ${HANDLE} close`);
    }
  }

  return {
    connection: client,
    find<R>(table: string, ids: readonly string[]) {
      const index = table === 'receipts' ? '`PRIMARY`' : 'ids';
      const reads = ids.map((id) => `${index} = (${literal(id)})`);
      return readUnlocked(table, reads) as Promise<R[]>;
    },
    async countTasks(least, most) {
      const read = `timers first where stage < ${Stage.failed} limit ${least}, ${most - least}`;
      return least + (await readUnlocked('tasks', [read])).length;
    },
    async write(statements) {
      // MySQL undoes only the statement that fails, and leaves the transaction open.
      const needsSavepoint = statements.length > 1;
      if (needsSavepoint) await query(client, `savepoint ${SAVEPOINT}`);
      try {
        for (const statement of statements) await query(client, statement);
      } catch (error) {
        // This fails if the error has already ended the transaction.
        if (needsSavepoint) await query(client, `rollback to ${SAVEPOINT}`).catch(() => {});
        throw error;
      }
    },
  };
}
