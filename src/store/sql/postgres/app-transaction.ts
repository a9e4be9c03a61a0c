import type { AppTransaction } from '../dialect.js';
import { Stage } from '../tables.js';
import { decode } from '../text.js';
import { type Client, query } from './client.js';
import type { Values } from './values.js';

/** Text is read as hex, since the connection's `client_encoding` is the app's to choose. */
const asHex = (column: string) => `encode(convert_to(${column}, 'UTF8'), 'hex') as ${column}`;
const fromHex = (hex: unknown) =>
  typeof hex === 'string' ? decode(Buffer.from(hex, 'hex').toString()) : null;

export function joinTransaction(given: unknown, p: string, { texts }: Values): AppTransaction {
  const { query: send, escapeLiteral } = (given ?? {}) as Record<string, unknown>;
  if (typeof send !== 'function' || typeof escapeLiteral !== 'function')
    throw new TypeError(
      'transaction must be the pg client on which you ran BEGIN, as `await pool.connect()` gives. A pool, or the transaction object of a query builder, will not do.',
    );
  const client = given as Client;
  return {
    connection: client,
    async find<R>(table: string, ids: readonly string[]) {
      const more = table === 'tasks' ? `, stage, attempt, ${asHex('extras')}` : '';
      // Serializable transactions that each read the inbox and add to it would abort one another.
      const isSafe =
        table === 'inbox' ? `current_setting('transaction_isolation') <> 'serializable'` : 'true';
      const rows = await query(
        client,
        `select ${asHex('id')}${more} from ${p}${table} where ${isSafe} and id = any(${texts(ids)})`,
      );
      return rows.map((row) => ({ ...row, id: fromHex(row.id), extras: fromHex(row.extras) }) as R);
    },
    async countTasks(_, most) {
      const live = `select from ${p}tasks where stage < ${Stage.failed} limit ${most}`;
      const [row] = await query(client, `select count(*) as n from (${live}) live`);
      return Number(row?.n);
    },
    async write(statements) {
      for (const statement of statements) await query(client, statement);
    },
  };
}
