import { createHash } from 'node:crypto';
import type { Database, Transaction } from './database.js';
import { perStatement } from './statement-size.js';

export const receiptId = (receipt: string) =>
  createHash('sha256').update(receipt, 'utf16le').digest('hex');

export async function keptReceipts({ sql, read }: Transaction, receipts: readonly string[]) {
  const kept = sql.selectFrom('receipts').select('receipt');
  const found = new Set<string>();
  for (const ids of perStatement(receipts.map(receiptId)))
    for (const { receipt } of await read(kept.where('id', 'in', ids))) found.add(receipt);
  return found;
}

export function insertReceipts(
  { dialect, writeAll }: Transaction,
  receipts: readonly string[],
): void {
  const rows = receipts.map((receipt) => ({ id: receiptId(receipt), receipt }));
  writeAll(
    rows,
    (some) => dialect.insert('receipts', some),
    ({ receipt }) => receipt.length,
  );
}

export async function listReceipts(database: Database): Promise<string[]> {
  const rows = await database.query(database.sql.selectFrom('receipts').select('receipt'));
  return rows.map(({ receipt }) => receipt);
}

export async function forgetReceipts(database: Database, receipts: readonly string[]) {
  if (receipts.length === 0) return;
  await database.transaction(async ({ sql, write }) => {
    for (const ids of perStatement(receipts.map(receiptId)))
      write(sql.deleteFrom('receipts').where('id', 'in', ids));
  });
}
