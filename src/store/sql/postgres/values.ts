import { ESCAPE, encode, encodeAsAscii, hexOf, literalWith } from '../text.js';

/** Stored text never holds the first, and never is the second. */
const [SEPARATOR, NULL] = ['~', ESCAPE];

const NEEDS_ESCAPE = /[^ -&(-[\]-~]/g;
const escaped = (unit: string) =>
  unit === "'" ? "''" : unit === '\\' ? '\\\\' : `\\u${hexOf(unit)}`;

/** An escape string in ASCII, which no `client_encoding` or `standard_conforming_strings` alters. */
export const quote = (text: string): string => `E'${text.replace(NEEDS_ESCAPE, escaped)}'`;

export const quoteName = (name: string): string => `"${name.replaceAll('"', '""')}"`;

export type Values = ReturnType<typeof valuesFor>;

/** How values are written for a database with this encoding. */
export function valuesFor(encoding: string) {
  const stored = encoding === 'UTF8' ? encode : encodeAsAscii;
  const literal = literalWith((text) => quote(stored(text)));

  /** One string that the server splits, which is far quicker than parsing a literal for each. */
  function texts(values: readonly unknown[]): string {
    if (values.length < 2) return `array[${values.map(literal).join()}]::text[]`;
    const all = values.map((value) => (value === null ? NULL : stored(value as string)));
    return `string_to_array(${quote(all.join(SEPARATOR))}, '${SEPARATOR}', ${quote(NULL)})`;
  }

  const numbers = (values: readonly unknown[], type: string) =>
    `'{${values.map(literal).join()}}'::${type}[]`;

  /** Sends each column as an array, or as one value if all rows have the same. */
  function insert(table: string, given: readonly object[]): string {
    const rows = given as readonly Record<string, unknown>[];
    const [first = {}] = rows;
    const columns = Object.keys(first);
    const into = `insert into ${table} (${columns.join()})`;
    if (rows.length === 1) return `${into} values (${Object.values(first).map(literal).join()})`;
    const selected = columns.map((column, index) => {
      const value = first[column];
      // One array at least is needed to give the number of rows.
      if (index > 0 && rows.every((row) => row[column] === value)) return literal(value);
      const values = rows.map((row) => row[column]);
      const isText = values.some((one) => typeof one === 'string');
      return `unnest(${isText ? texts(values) : numbers(values, 'float8')})`;
    });
    return `${into} select ${selected.join()}`;
  }

  return { literal, texts, numbers, insert };
}
