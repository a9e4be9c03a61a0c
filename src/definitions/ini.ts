// No message here shows a value, because an event can hold a password.
import { FieldError, fault } from './checks.js';

/** `section` is in lower case. `text` is trimmed, and empty for a heading or a comment. */
export function* iniLines(
  text: string,
): Generator<{ line: number; section: string; text: string }> {
  let section = '';
  for (let from = 0, line = 1; from < text.length; line++) {
    const found = text.indexOf('\n', from);
    const end = found === -1 ? text.length : found;
    // DOS editors end a file with Ctrl-Z.
    const written = text.slice(from, end).replace('\x1a', '').trim();
    from = end + 1;
    const heading = written[0] === '[' ? /^\[([^\]]*)\]/.exec(written) : null;
    if (heading) section = (heading[1] as string).trim().toLowerCase();
    yield { line, section, text: heading || /^(;|#|\/\/)/.test(written) ? '' : written };
  }
}

export function splitEntry(text: string): [key: string, value: string] | undefined {
  const equals = text.indexOf('=');
  return equals < 1 ? undefined : [text.slice(0, equals).trim(), text.slice(equals + 1).trim()];
}

export function unquote(text: string): string {
  return /^(["']).*\1$/s.test(text) ? text.slice(1, -1) : text;
}

/** Splits `at=21:40 event="..."` into pairs. Names are in lower case. */
export function* pairsOf(text: string): Generator<[name: string, value: string, written: string]> {
  let rest = unquote(text).trim();
  while (rest !== '' && !/^[;#]/.test(rest)) {
    const [head, written] = /^([\w-]+)\s*=/.exec(rest) ?? [];
    if (!head || !written)
      throw new FieldError('', 'expected fields such as at=21:40 event="...".');
    const name = written.toLowerCase();
    const tail = rest.slice(head.length);
    const start = tail.search(/\S|$/);
    if (/[“”„‘’]/.test(tail[start] ?? '')) {
      throw fault(name, 'is in curly quotes. Use straight ones: ".');
    }
    const quoted = /["']/.test(tail[start] ?? '');
    const end = quoted ? endOfQuoted(tail, start, name) : tail.search(/\s(?:[\w-]+\s*=|[;#])|$/);
    const value = (quoted ? tail.slice(start + 1, end - 1) : tail.slice(0, end)).trim();
    // Unquoted, `event=run a b=c` could end at either word.
    if (!quoted && name === 'event' && /\s/.test(value)) {
      throw new FieldError(name, 'event has spaces, so put it in quotes: event="...".');
    }
    yield [name, value, head + tail.slice(0, end)];
    rest = tail.slice(end).trimStart();
  }
}

/** Quotes inside a value come in pairs, as in `"run "my tool" /all"`. */
function endOfQuoted(text: string, start: number, name: string): number {
  const mark = text[start] as string;
  const follower = /\s*(?:$|[;#])|\s+[\w-]+\s*=/y;
  for (let at = text.indexOf(mark, start + 1), inner = 0; at !== -1; inner++) {
    follower.lastIndex = at + 1;
    if (inner % 2 === 0 && follower.test(text)) return at + 1;
    at = text.indexOf(mark, at + 1);
  }
  throw fault(name, 'must end with a quote, followed by the next field or the end of the line.');
}
