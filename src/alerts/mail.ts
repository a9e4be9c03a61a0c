import { hostname } from 'node:os';
import type { Alert } from '../model/alert.js';
import { oneLine } from '../model/log.js';

const SUBJECT_CHARACTERS = 150;

/** The mail for an alert, in ASCII alone. `sendmail` adds the sender and the date. */
export function composeMail(to: readonly string[], { text }: Alert): string {
  const body = `${text}\n\nSent by visitcron on ${hostname()}.`;
  return [
    `To: ${to.join(',\n ')}`,
    `Subject: ${headerText([...oneLine(text)].slice(0, SUBJECT_CHARACTERS).join(''))}`,
    'Auto-Submitted: auto-generated',
    'MIME-Version: 1.0',
    'Content-Type: text/plain; charset=utf-8',
    'Content-Transfer-Encoding: quoted-printable',
    '',
    ...body.split(/\r?\n/).map(quotedPrintable),
    '',
  ].join('\n');
}

/** By RFC 2047. Text that only looks encoded is encoded too, or a reader would decode it. */
function headerText(text: string): string {
  if (/^[ -~]*$/.test(text) && !text.includes('=?')) return text;
  // Nine characters are at most 36 bytes, which keeps a line under the limit of 76.
  return (text.match(/.{1,9}/gsu) ?? [])
    .map((part) => `=?UTF-8?B?${Buffer.from(part).toString('base64')}?=`)
    .join('\n ');
}

/** By RFC 2045. */
function quotedPrintable(line: string): string {
  const hex = (byte: string) => `=${Buffer.from(byte, 'latin1').toString('hex').toUpperCase()}`;
  const encoded = Buffer.from(line)
    .toString('latin1')
    .replace(/[^ -<>-~]| $|^\./g, hex);
  return (encoded.match(/.{1,73}(?<!=.?)/g) ?? []).join('=\n');
}
