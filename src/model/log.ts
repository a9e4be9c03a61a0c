import type { Problem } from './problem.js';

/** Console- or pino-shaped. */
export interface Logger {
  error(message: string): unknown;
  warn?(message: string): unknown;
}

/** If the logger itself throws or rejects, there is nowhere left to report that. */
export function logLine(logger: Logger, level: Problem['level'], message: string): void {
  // A job's error could otherwise forge log lines or steer a terminal.
  const line = `visitcron: ${message.replace(/\p{Cc}+/gu, ' ')}`;
  const write = async () =>
    level === 'warning' && logger.warn ? logger.warn(line) : logger.error(line);
  write().catch(() => {});
}
