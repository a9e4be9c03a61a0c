import { createHash } from 'node:crypto';
import type { Queries, Transaction } from './queries.js';
import { perStatement } from './text.js';

const idOf = (receipt: string) => createHash('sha256').update(receipt, 'utf16le').digest('hex');

export async function keptReceipts(
  { sql, read }: Transaction,
  receipts: readonly string[],
): Promise<Set<string>> {
  if (receipts.length === 0) return new Set();
  const rows = await read(
    sql.selectFrom('receipts').select('receipt').where('id', 'in', receipts.map(idOf)),
  );
  return new Set(rows.map(({ receipt }) => receipt));
}

export function insertReceipts({ sql, write }: Transaction, receipts: readonly string[]): void {
  for (const batch of perStatement(receipts, (receipt) => receipt.length)) {
    write(
      sql.insertInto('receipts').values(batch.map((receipt) => ({ id: idOf(receipt), receipt }))),
    );
  }
}

export async function forgetReceipts(
  database: Queries,
  receipts: readonly string[],
): Promise<void> {
  if (receipts.length === 0) return;
  await database.transaction(async ({ sql, write }) => {
    for (const ids of perStatement(receipts.map(idOf)))
      write(sql.deleteFrom('receipts').where('id', 'in', ids));
  });
}
