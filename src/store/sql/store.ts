import { checkRecord } from '../../model/record.js';
import { checkKeys } from '../../model/spelling.js';
import type { Store } from '../contract.js';
import type { Backend } from './hot-paths.js';
import type { SqlStoreOptions } from './options.js';

/** The backend, and kysely with it, is loaded at the first connection and not as the site starts. */
export function sqlStore(
  name: string,
  options: SqlStoreOptions,
  load: () => Promise<Backend>,
): Store {
  checkRecord(options, `${name} takes its options as an object`);
  const { prefix = 'visitcron_', schema, timeout = 15_000 } = options;
  const unknown = (key: string, hint: string) =>
    new TypeError(
      `${name} has no option "${key}".${hint || ' It takes prefix, schema and timeout.'}`,
    );
  checkKeys(options, ['prefix', 'schema', 'timeout'], unknown);
  if (typeof prefix !== 'string' || !/^[a-z_][a-z0-9_]{0,39}$/.test(prefix)) {
    throw new TypeError(
      `${name}: prefix must be 1 to 40 of a-z, 0-9 and _, with no digit first, but is ${JSON.stringify(prefix)}.`,
    );
  }
  if (schema !== undefined && (typeof schema !== 'string' || !/^[\w-]{1,63}$/.test(schema))) {
    throw new TypeError(
      `${name}: schema must be 1 to 63 of letters, digits, _ and -, but is ${JSON.stringify(schema)}.`,
    );
  }
  if (!Number.isInteger(timeout) || timeout < 1 || timeout >= 2 ** 31) {
    throw new TypeError(
      `${name}: timeout must be a positive whole number of milliseconds, but is ${JSON.stringify(timeout)}.`,
    );
  }
  return {
    async connect(member) {
      const backend = await load();
      const { SqlConnection } = await import('./connection.js');
      return SqlConnection.open(backend, { prefix, schema, timeout }, member.id);
    },
    async storedZone() {
      const { storedZone } = await import('./peek.js');
      return storedZone(await load(), { prefix, schema, timeout });
    },
  };
}
