import type { EventEmitter } from 'node:events';
import type { Row } from '../dialect.js';
import { decode, encode, literalWith } from '../text.js';

/** A connection of `mysql2`, in the flavour that takes callbacks. */
export interface Client extends EventEmitter {
  query(options: object, callback: (error: Error | null, rows: unknown) => void): void;
  release(): void;
  destroy(): void;
  stream?: { destroy(): void };
}

const NUMBERS = new Set(['TINY', 'SHORT', 'LONG', 'LONGLONG', 'DOUBLE', 'NEWDECIMAL']);

/** Text columns are binary, so they arrive as stored whatever the connection's character set. */
function typeCast(field: { type: string; string(encoding: string): string | null }) {
  const text = field.string('utf8');
  if (text === null) return null;
  return NUMBERS.has(field.type) ? Number(text) : decode(text);
}

/** These override whatever the app chose for its own queries. */
const PLAIN_ROWS = { typeCast, rowsAsArray: false, nestTables: false, namedPlaceholders: false };

export function query(client: Client, sql: string): Promise<Row[]> {
  return new Promise((resolve, reject) => {
    client.query({ sql, ...PLAIN_ROWS }, (error, rows) =>
      error ? reject(error) : resolve(Array.isArray(rows) ? rows : []),
    );
  });
}

/**
 * A pool's `queryFormat` rewrites every statement, and may take any punctuation for a placeholder.
 * So all but plain words travel as base64, which no character set or SQL mode alters either.
 */
export const literal = literalWith((text) => {
  if (text === '') return "x''";
  if (/^[\w.-]+$/.test(text)) return `_binary'${text}'`;
  return `from_base64('${Buffer.from(encode(text)).toString('base64')}')`;
});

export const quoteName = (name: string): string => `\`${name.replaceAll('`', '``')}\``;
