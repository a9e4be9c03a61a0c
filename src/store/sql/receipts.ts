import { createHash } from 'node:crypto';
import type { Database, Transaction } from './database.js';
import { perStatement } from './text.js';

const idOf = (receipt: string) => createHash('sha256').update(receipt, 'utf16le').digest('hex');

export async function keptReceipts({ sql, read }: Transaction, receipts: readonly string[]) {
  const kept = sql.selectFrom('receipts').select('receipt');
  const rows = receipts.length > 0 ? await read(kept.where('id', 'in', receipts.map(idOf))) : [];
  return new Set(rows.map(({ receipt }) => receipt));
}

export function insertReceipts({ sql, write }: Transaction, receipts: readonly string[]): void {
  const rows = receipts.map((receipt) => ({ id: idOf(receipt), receipt }));
  for (const batch of perStatement(rows, ({ receipt }) => receipt.length))
    write(sql.insertInto('receipts').values(batch));
}

export async function forgetReceipts(database: Database, receipts: readonly string[]) {
  if (receipts.length === 0) return;
  await database.transaction(async ({ sql, write }) => {
    for (const ids of perStatement(receipts.map(idOf)))
      write(sql.deleteFrom('receipts').where('id', 'in', ids));
  });
}
