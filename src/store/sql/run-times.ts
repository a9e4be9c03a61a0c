import type { RunRecord } from '../../model/run.js';
import type { Migrating } from './dialect.js';

/** Each may hold some ten thousand characters of output. */
const ROWS_AT_ONCE = 200;

/**
 * Part of version 2 of the tables, and safe to repeat. Version 1 has a run's start only in JSON that
 * it kept as base64, which the server cannot read.
 */
export async function fillRunTimes({ read, write, dialect }: Migrating): Promise<void> {
  const runs = `${dialect.qualified}runs`;
  for (let last = 0; ; ) {
    const rows = await read<{ seq: number; json: string }>(
      `select seq, json from ${runs} where seq > ${last} order by seq limit ${ROWS_AT_ONCE}`,
    );
    if (rows.length === 0) return;
    const cases = rows.map(({ seq, json }) => {
      const { startedAt } = JSON.parse(json) as RunRecord;
      return `when ${seq} then ${dialect.literal(startedAt)}`;
    });
    const seqs = rows.map(({ seq }) => seq);
    write(
      `update ${runs} set started_at = case seq ${cases.join(' ')} end where seq in (${seqs.join()})`,
    );
    last = seqs.at(-1) ?? last;
  }
}
