import type { EventEmitter } from 'node:events';
import type { Row } from '../dialect.js';
import { decode } from '../text.js';

/** A `Client` of the `pg` package. */
export interface Client extends EventEmitter {
  query(config: { text: string; types: unknown }): Promise<{ rows: Row[] } | { rows: Row[] }[]>;
  release(destroy?: boolean): void;
}

/** int8, int2, int4, float8 and numeric. The app's own parsers must not touch our rows. */
const NUMBERS = new Set([20, 21, 23, 701, 1700]);
const JSON_TYPE = 114;
const parseJson = (json: string): unknown =>
  json.includes('~') || json.includes('\\u001a')
    ? JSON.parse(json, (_, value) => (typeof value === 'string' ? decode(value) : value))
    : JSON.parse(json);
const types = {
  getTypeParser: (oid: number) =>
    NUMBERS.has(oid) ? Number : oid === JSON_TYPE ? parseJson : decode,
};

/** Gives the rows of the last statement in `text`. */
export async function query(client: Client, text: string): Promise<Row[]> {
  return [await client.query({ text, types })].flat().at(-1)?.rows ?? [];
}
