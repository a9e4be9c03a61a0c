import { XMLValidator } from 'fast-xml-parser';
import { LineError } from './report.js';
import { lineCounter } from './text.js';

const CUT_OFF = 'Was the file cut off?';
const ADVICE = [
  [/^char '&'/, 'Write it as "&amp;".'],
  [/^Invalid space|^Tag .* invalid name/, 'In text, write "<" as "&lt;".'],
  [/^char /, 'No text may stand outside the root element.'],
  [/^Start tag expected|open quote|proper closing/, CUT_OFF],
] as const;
const SECTIONS = [
  ['<!--', '-->', 'A comment'],
  ['<![CDATA[', ']]>', 'A CDATA section'],
  ['<?', '?>', 'A declaration'],
] as const;

/** Throws unless `xml`, which starts on `firstLine`, is well-formed. The parser alone does not tell. */
export function checkWellFormed(xml: string, firstLine: number): void {
  const result = XMLValidator.validate(xml);
  if (result === true) return;
  const { line, msg } = result.err;
  const innermost = /^(?:Unclosed tag '|Invalid '\[.*")(.*)(?:'\.|"\]' found\.)$/s.exec(msg)?.[1];
  if (innermost !== undefined) throw endsEarly(xml, firstLine, innermost);
  const [, advice = ''] = ADVICE.find(([pattern]) => pattern.test(msg)) ?? [];
  // This message names a second line, which the validator counted from the start of `xml`.
  const cause = msg.replace(
    /(?<=opened in line )(\d+), col \d+/,
    (_, n) => `${firstLine - 1 + Number(n)}`,
  );
  throw new LineError(
    firstLine + line - 1,
    `This is not valid XML: ${cause.slice(0, 200)} ${advice}`.trim(),
  );
}

/** For elements that are still open at the end, the validator gives neither the line nor the cause. */
function endsEarly(xml: string, firstLine: number, element: string): LineError {
  const lineAt = lineCounter(xml, firstLine);
  for (const [start, end, what] of SECTIONS) {
    const at = xml.indexOf(start, xml.lastIndexOf(end));
    if (at !== -1) return new LineError(lineAt(at), `${what} is not closed. ${CUT_OFF}`);
  }
  const isInTag = xml.lastIndexOf('<') > xml.lastIndexOf('>');
  const where = isInTag ? 'inside a tag' : `before </${element.slice(0, 200)}>`;
  return new LineError(lineAt(xml.length), `The file ends ${where}. ${CUT_OFF}`);
}
