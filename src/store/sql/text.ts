import { portions } from '../batcher.js';

/** From an unsafe character to the last one near it: mixed text then needs few replacements. */
const STRETCH = /[^ -&(-[\]-}](?:.{0,255}[^ -&(-[\]-}])?/gs;

/**
 * Text is stored as printable ASCII with no quote or backslash; any other stretch becomes
 * `~base64url~` of its UTF-16 units. So NUL and lone surrogates survive, and neither the
 * connection's character set nor the server's rules for escapes can change a literal's meaning.
 */
export function literal(value: unknown): string {
  if (typeof value === 'string') return `'${value.replace(STRETCH, wrap)}'`;
  if (value === null || Number.isFinite(value)) return String(value);
  throw new TypeError(`A SQL store keeps text, finite numbers and null, but got ${String(value)}`);
}

function wrap(stretch: string): string {
  return `~${Buffer.from(stretch, 'utf16le').toString('base64url')}~`;
}

export function decode(stored: string): string {
  return stored.replace(/~([\w-]+)~/g, (_, units: string) =>
    Buffer.from(units, 'base64url').toString('utf16le'),
  );
}

/** How much goes into one statement: well under MariaDB's default packet of 16 MB. */
const STATEMENT_LIMITS = { items: 500, characters: 1_000_000 };

/** Splits `items` into the portions that fit a statement. */
export function perStatement<T>(items: readonly T[], charactersOf?: (item: T) => number) {
  return portions(items, STATEMENT_LIMITS, charactersOf);
}
