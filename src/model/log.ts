import type { Problem } from './problem.js';

/** Console- or pino-shaped. */
export interface Logger {
  error(message: string): unknown;
  warn?(message: string): unknown;
}

/** Replaces control characters, with which a job's error could forge lines or steer a terminal. */
export function oneLine(text: string): string {
  // A Unicode property such as Cc would load ICU data as this file is parsed, at every start.
  return text.replace(/[^ -~\xa0-\uffff]+/g, ' ');
}

/** If the logger itself throws or rejects, there is nowhere left to report that. */
export function logLine(logger: Logger, level: Problem['level'], message: string): void {
  const line = `visitcron: ${oneLine(message)}`;
  const write = async () =>
    level === 'warning' && logger.warn ? logger.warn(line) : logger.error(line);
  write().catch(() => {});
}
