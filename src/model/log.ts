import type { Problem } from './problem.js';

/** Console- or pino-shaped. */
export interface Logger {
  /** For a failed run, it also gets what was thrown. */
  error(message: string, thrown?: unknown): unknown;
  warn?(message: string): unknown;
}

/** Replaces control characters, with which a job's error could forge lines or steer a terminal. */
export function oneLine(text: string): string {
  // A Unicode property such as Cc would load ICU data as this file is parsed, at every start.
  return text.replace(/[^ -~\xa0-\uffff]+/g, ' ');
}

export function logLine(logger: Logger, level: Problem['level'], message: string): void {
  const line = `visitcron: ${oneLine(message)}`;
  quietly(() => (level === 'warning' && logger.warn ? logger.warn(line) : logger.error(line)));
}

/** Logs a failed run with what it threw, in the way that this logger takes an error. */
export function logFailure(
  logger: Logger,
  message: string,
  thrown: unknown,
  stack?: string | null,
) {
  const line = `visitcron: ${oneLine(message)}`;
  quietly(() => {
    // The console would print every property of the error, and those often hold credentials.
    if (logger === console)
      return logger.error([line, ...(stack?.split('\n') ?? [])].map(oneLine).join('\n  '));
    if (thrown === undefined) return logger.error(line);
    if (!(Symbol.for('pino.serializers') in logger)) return logger.error(line, thrown);
    return Reflect.apply(logger.error, logger, [{ err: thrown }, line]);
  });
}

/** If the logger itself throws or rejects, there is nowhere left to report that. */
function quietly(write: () => unknown): void {
  (async () => write())().catch(() => {});
}
