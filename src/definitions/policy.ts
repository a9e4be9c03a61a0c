import type { Action } from '../model/action.js';
import { FieldError } from './checks.js';
import { PRIORITY_LABELS } from './field-table.js';

/** Lowest first. A stored priority is its place in this list, counted from 1. */
export const PRIORITIES = Object.keys(PRIORITY_LABELS);

/** Throws if the action cannot have `isolate`. */
export function checkIsolated({ type }: Action): void {
  if (type !== 'function' && type !== 'handler') return;
  throw new FieldError(
    'isolate',
    `isolate needs a module: a ${type} cannot leave the site's process. Move it to a file of its own, or drop isolate.`,
  );
}
