// A bundle is committed and shipped, so it must not take in a secret unnoticed.
import { resolve } from 'node:path';
import { secretsOfUrl } from '../actions/url-secrets.js';
import { isIni } from '../definitions/ext-ini.js';
import { decode } from '../definitions/text.js';
import type { BundledFile } from '../model/bundle.js';
import type { Problem } from '../model/problem.js';

const NAME =
  '(?:pass(?:w(?:or)?d|phrase)|(?<![a-z])pass|pwd?|secret|token|credentials?|auth(?:orization)?|(?:api|access|private|secret|license)[_-]?key)';
/** What starts with `$` or `%` is a variable, whose value is not in the file. */
const VALUE = String.raw`["']?[^\s"'$%<]`;

const SECRET = new RegExp(
  [
    // A URL with a login, for any scheme.
    String.raw`://[^\s/:@"'<]*:[^\s/$%][^\s/]*@|https?://[^\s/:@"'<$%]+@`,
    // A key of JSON arguments, an element, a variable, a flag and a header.
    String.raw`${NAME}"\s*:\s*(?:\d|"[^"])`,
    String.raw`<\w*${NAME}>\s*[^\s<]`,
    `${NAME}=${VALUE}`,
    String.raw`\s(?!--no-)--?[\w-]*${NAME}\s+(?![-|&>;])${VALUE}`,
    String.raw`(?:authorization|cookie|-key|-token):\s*(?:(?:basic|bearer)\s+|(?!basic|bearer))${VALUE}`,
    // The short flags of common programs.
    String.raw`\b(?:mysql|mariadb)[^|;&]*\s-p(?!\d{2,5}\s)${VALUE}`,
    String.raw`\bsshpass\s+-p\s*${VALUE}`,
    String.raw`\bcurl\b[^|;]*\s(?:-u|--user)\s*[^\s:]+:${VALUE}`,
  ].join('|'),
  'i',
);
const ADDRESS = /https?:\/\/[^\s"'<>]+/gi;

const holdsSecret = (line: string) =>
  SECRET.test(line) ||
  (line.match(ADDRESS) ?? []).some((url) =>
    secretsOfUrl(url).some(({ secret }) => secret[0] !== '$'),
  );

/** The lines of a bundled file that seem to hold a password, a token or a key. */
export function secretsIn(root: string, { path, bytes }: BundledFile): Problem[] {
  const text = decode(Buffer.from(bytes, 'latin1'))
    .replaceAll('&quot;', '"')
    .replaceAll('&amp;', '&');
  const file = resolve(root, path);
  const message = 'This line seems to hold a password or a token.';
  return text.split('\n').flatMap((written, index): Problem[] => {
    // The key of an EXT.INI line is a job's id, which may well end in "token".
    const line = isIni(path) ? written.slice(written.indexOf('=') + 1) : written;
    return holdsSecret(line)
      ? [{ level: 'error', kind: 'definition', file, line: index + 1, message }]
      : [];
  });
}
