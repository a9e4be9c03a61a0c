import { keyOf } from '../../saves.js';
import type { Database } from '../database.js';
import type { SaveCall } from '../hot-paths.js';
import { Stage } from '../tables.js';

/**
 * Writes one save if its fence holds, on plans that the server keeps. A null `holder` means that
 * `subject` is a job and `turn` its version; otherwise they are a task and its attempt. The row
 * stays locked, so that nothing can end the run and miss the save.
 */
export const saveFunction = (p: string): string => `
create function ${p}save(
  subject text, holder text, turn bigint, run_key text, step text, place bigint, noted text, saved text
) returns integer language plpgsql set enable_seqscan = off as $$
begin
  if holder is null then
    perform from ${p}jobs where id = subject and version + 0 = turn and removed + 0 = 0 for share;
  else
    perform from ${p}tasks
      where id = subject and stage + 0 = ${Stage.running} and owner = holder and attempt = turn for share;
  end if;
  if not found then return 0; end if;
  insert into ${p}saves (run, name, seq, note, value) values (run_key, step, place, noted, saved)
    on conflict (run, name) do update set seq = place, note = noted, value = saved;
  return 1;
end $$`;

/** One round trip and one commit, however many runs save. */
export async function save(database: Database, calls: readonly SaveCall[]): Promise<boolean[]> {
  const { qualified, literal } = database.dialect;
  const answers = calls.map(({ run, saves }) => {
    const fence =
      run.of === 'job' ? [run.jobId, null, run.version] : [run.id, run.owner, run.attempt];
    const each = saves.map(({ name, seq, note, value }) => {
      const values = [...fence, keyOf(run), name, seq, JSON.stringify(note), value];
      return `${qualified}save(${values.map(literal).join()})`;
    });
    return `least(${each.join()})`;
  });
  const columns = answers.map((answer, index) => `${answer} as "${index}"`);
  const [row] = await database.query(`select ${columns.join()}`, 'bare');
  return calls.map((_, index) => row?.[index] === 1);
}
