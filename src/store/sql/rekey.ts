/**
 * Part of version 2 of the tables. Version 1 kept all but plain ASCII as `~base64~`. Such values
 * can still be read, but those by which rows are looked up must have the form that is written now.
 */
import type { Dialect, Migrating, Row } from './dialect.js';

/** The longest keys then make a statement of under 1 MB. */
const ROWS_AT_ONCE = 100;

const KEYS = {
  tasks: ['id', 'kind', 'group_id', 'line'],
  runs: ['shelf', 'id', 'job_id'],
};

const hasOldForm = (columns: readonly string[]) =>
  columns.map((column) => `${column} like '%~%'`).join(' or ');

/**
 * For `alter table`. A host of version 1 learns of the upgrade only at its next poll, and must not
 * add a key meanwhile that nobody could find. It sees the constraint's name in its error.
 */
export function refuseOldKeys(prefix: string, table: 'tasks' | 'jobs') {
  const name = `${prefix}${table}_upgrade_visitcron`;
  const columns = table === 'jobs' ? ['id'] : ['id', 'kind', 'group_id'];
  return { name, clause: `add constraint ${name} check (not (${hasOldForm(columns)}))` };
}

/** It is safe to repeat, since the present form has no `~`. */
export async function rekey({ read, write, dialect }: Migrating): Promise<void> {
  const { qualified, literal } = dialect;
  for (const [table, columns] of Object.entries(KEYS)) {
    for (let last = 0; ; ) {
      const rows = await read<Row & { seq: number }>(
        `select seq, ${columns.join()} from ${qualified}${table}
          where seq > ${last} and (${hasOldForm(columns)}) order by seq limit ${ROWS_AT_ONCE}`,
      );
      if (rows.length === 0) break;
      write(rewrite(dialect, table, columns, rows));
      last = rows.at(-1)?.seq ?? last;
    }
  }
  // A job has no other key than its id. A space after each `~` keeps that from being decoded.
  const jobs = await read<{ id: string; spaced: string }>(
    `select id, replace(id, '~', '~ ') as spaced from ${qualified}jobs where ${hasOldForm(['id'])}`,
  );
  for (const { id, spaced } of jobs) {
    const stored = spaced.split('~ ').map(literal).join(", '~', ");
    write(`update ${qualified}jobs set id = ${literal(id)} where id = concat(${stored})`);
  }
}

function rewrite({ qualified, literal }: Dialect, table: string, columns: string[], rows: Row[]) {
  const changes = columns.map((column) => {
    const cases = rows.map((row) => `when ${row.seq} then ${literal(row[column])}`);
    return `${column} = case seq ${cases.join(' ')} end`;
  });
  const seqs = rows.map(({ seq }) => seq);
  return `update ${qualified}${table} set ${changes.join()} where seq in (${seqs.join()})`;
}
