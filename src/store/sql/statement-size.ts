import type { RefusalCode } from '../../model/refusal.js';
import { portions } from '../batcher.js';
import type { TaskRecord } from '../contract.js';
import type { Dialect } from './dialect.js';

/** More than this in one statement saves no time, and holds up the event loop. */
export const STATEMENT_LIMITS = { items: 500, characters: 1_000_000 };

/** What a task's other columns, and the SQL around them, may add to its text. */
export const ROW_OVERHEAD = 16 * 1024;

/** What is left of each text in the record of a run that is too large for the server. */
const KEPT_CHARACTERS = 1000;
/** No character takes more bytes in a statement. */
const MOST_BYTES_EACH = 7;

/** Splits `items` into the portions that go into a statement each. */
export function perStatement<T>(items: readonly T[], charactersOf?: (item: T) => number) {
  return portions(items, STATEMENT_LIMITS, charactersOf);
}

/** Thrown before a statement is sent, since MySQL would answer it by closing the connection. */
export class TooLargeError extends RangeError {
  /** It is a refusal, and no outage. */
  readonly code: RefusalCode = 'full';

  constructor(bytes: number, limit: number) {
    super(
      `This write takes ${bytes} bytes as SQL, and the server's max_allowed_packet leaves room for ${limit}. Raise that setting, or keep large data elsewhere and pass its key.`,
    );
  }
}

/**
 * Refuses a task that may have to wait as a successor, as JSON in another task's row. Each end of
 * that task writes the row again with its notes, which `cutToFit` keeps to the statement's other half.
 */
export function checkFitsAsSuccessor(dialect: Dialect, task: TaskRecord): void {
  if (dialect.maxStatement === Infinity) return;
  const room = Math.floor(dialect.maxStatement / 2) - ROW_OVERHEAD;
  const bytes = dialect.literal(JSON.stringify(task)).length;
  if (bytes > room) throw new TooLargeError(bytes, room);
}

/** Builds one statement for the items, or several if that would be longer than `limit`. */
export function statementsWithin<T>(
  limit: number,
  items: readonly T[],
  build: (some: readonly T[]) => string,
): string[] {
  const statement = build(items);
  if (statement.length <= limit) return [statement];
  if (items.length === 1) throw new TooLargeError(statement.length, limit);
  const middle = items.length >> 1;
  const halves = [items.slice(0, middle), items.slice(middle)];
  return halves.flatMap((half) => statementsWithin(limit, half, build));
}

/**
 * Cuts the texts of a record that the server would refuse. To refuse it would keep its attempt
 * open for ever. A record may take half of a statement, which it can share with a job's row.
 */
export function cutToFit<T>(dialect: Dialect, record: T): T {
  const room = dialect.maxStatement / 2;
  if (room === Infinity) return record;
  const json = JSON.stringify(record);
  if (json.length * MOST_BYTES_EACH < room || dialect.literal(json).length < room) return record;
  return JSON.parse(json, (_, value) =>
    typeof value === 'string' && value.length > KEPT_CHARACTERS
      ? `${value.slice(0, KEPT_CHARACTERS)}… [cut from ${value.length} characters to fit the server's max_allowed_packet]`
      : value,
  );
}
