import type { FormValues } from '../context.js';

/** The text of a control, or undefined if it is empty. */
export const trimmed = (values: FormValues, name: string) => values[name]?.trim() || undefined;

export function withoutUndefined<T extends object>(all: T): T {
  return Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined)) as T;
}
