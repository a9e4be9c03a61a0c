import { copyJson } from '../model/json.js';
import { messageOf } from '../model/problem.js';
import { FieldError } from './checks.js';

export const MAX_TASK_BYTES = 1024 * 1024;

export const overLimit = (maxBytes: number): string =>
  `is over the limit of ${maxBytes} bytes as JSON. Store the data elsewhere and pass its key.`;

/** A copy of a JSON value, so that the caller's later changes do not reach the task. */
export function copyArgs(args: unknown, maxBytes: number): unknown {
  try {
    return copyJson(args, 'args', maxBytes);
  } catch (error) {
    throw new FieldError('args', messageOf(error));
  }
}
