import './builtin-modules.js';

/** What an error says of further attempts. */
export interface RetryAdvice {
  isPermanent?: boolean;
  /** The next attempt comes no sooner than this duration. */
  wait?: unknown;
  /** With `wait`: there is a next attempt only if a retry is left. */
  usesRetry?: boolean;
}

/** What a run keeps of the value that its code threw. */
export interface Thrown {
  /** Its message, with those of its causes and of an AggregateError's members. */
  error: string;
  /** The stack of each of those, or null if none has one. */
  stack: string | null;
  advice?: RetryAdvice;
}

/**
 * It never throws, and reads no other property of an error, since those often hold credentials.
 * It is also sent to child processes as text, so it uses nothing from outside itself.
 */
export function describeThrown(thrown: unknown): Thrown {
  const { inspect, types } = process.getBuiltinModule('node:util');
  try {
    let [error, stack] = ['', ''];
    // Each is a value, what joins it to the message so far, and its heading in the stack.
    const left: [unknown, string, string][] = [[thrown, '', '']];
    const seen = new Set<unknown>();
    for (let next = left.shift(); next && seen.size < 12; next = left.shift()) {
      const [value, joint, heading] = next;
      if (seen.has(value)) continue;
      seen.add(value);
      if (!types.isNativeError(value) && !(value instanceof Error)) {
        error += joint + (typeof value === 'string' ? value : inspect(value));
        continue;
      }
      const message = String(value.message || value.name);
      if (!error.includes(message)) error += joint + message;
      const { errors, cause } = value as Partial<AggregateError>;
      const members = Array.isArray(errors) && value.name === 'AggregateError' ? errors : [];
      const inner = members.slice(0, 12).map((member, index): (typeof left)[number] => {
        return [member, index === 0 ? ': ' : '; ', `\nError ${index + 1} of ${members.length}: `];
      });
      const isError = types.isNativeError(cause) || cause instanceof Error;
      if (isError || typeof cause === 'string') inner.push([cause, ': ', '\nCaused by: ']);
      left.unshift(...inner);
      // A long message must not push the frames out.
      const frames = String(value.stack ?? '').replace(message, () => message.slice(0, 1000));
      // The last may take all the room: the stack of an error from a child holds its causes too.
      if (frames) stack += heading + (left.length > 0 ? frames.slice(0, 4000) : frames);
    }
    const advice: RetryAdvice | undefined = Object(thrown)[Symbol.for('visitcron.retry')];
    return {
      error: error.slice(0, 4096),
      stack: stack.slice(0, 8192) || null,
      ...(advice && { advice }),
    };
  } catch {
    return { error: 'It threw a value that cannot be shown', stack: null };
  }
}
