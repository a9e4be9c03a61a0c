/** A schedule that cannot be used. `field` lets a file reader point at the line at fault. */
export class ScheduleError extends Error {
  override readonly name = 'ScheduleError';
  readonly field: string | undefined;

  constructor(message: string, field?: string) {
    super(message);
    this.field = field;
  }
}

/** A user's value, short enough for a message. Never pass it what may hold a secret. */
export function show(value: unknown): string {
  if (typeof value === 'string') {
    return JSON.stringify(value.length > 80 ? `${value.slice(0, 80)}…` : value);
  }
  if (Array.isArray(value)) return value.length === 0 ? '[]' : '[…]';
  if (value instanceof Date) return value.toJSON() ?? 'Invalid Date';
  return Object(value) === value ? `(${typeof value})` : String(value);
}

export function invalid(field: string, value: unknown, advice: string): ScheduleError {
  return new ScheduleError(`Invalid ${field} ${show(value)}: ${advice}`, field);
}
