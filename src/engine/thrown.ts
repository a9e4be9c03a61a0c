import { inspect, types } from 'node:util';

const MAX_ERROR = 4 * 1024;

/** A run's `error`: the message of what its code threw, and those of the first causes. */
export function describeThrown(thrown: unknown): string {
  try {
    const messages: string[] = [];
    for (let error = thrown; messages.length < 3; error = error.cause) {
      if (!types.isNativeError(error) && !(error instanceof Error)) {
        messages.push(typeof error === 'string' ? error : inspect(error));
        break;
      }
      const message = String(error.message || error.name);
      if (!messages[0]?.includes(message)) messages.push(message);
      if (!(error.cause instanceof Error)) break;
    }
    return messages.join(': ').slice(0, MAX_ERROR);
  } catch {
    return 'It threw a value that cannot be shown';
  }
}
