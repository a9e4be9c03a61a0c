// Splits a line for /bin/sh into words and operators.

export interface Span {
  start: number;
  end: number;
}

export interface Token extends Span {
  text: string;
}

const BLANKS = /(?:[ \t]|\\\n)*(?:#.*)?/y;
/** The tests and sums of bash are one token each, since a `|` in them is no pipe. */
const OPERATOR =
  /\[\[\s.*?\s\]\]|\(\([^()]*\)\)|<<<|<<-?|[<>]&|>\||&>|;;&?|;&|&&|\|\||[;&|()<>\n]/y;
const WORD_END = /[ \t\n;&|()<>]/;
const LITERAL = /\\.|`(?:\\.|[^`\\])*`/sy;
const CLOSERS: Record<string, string> = { '"': '"', '(': ')', '{': '}' };

/** Leaves out comments and the text of here-documents. A substitution is part of its word. */
export function* shellTokens(line: string): Generator<Token> {
  const delimiters: string[] = [];
  let previous = '';
  let start = lengthAt(BLANKS, line, 0);
  while (start < line.length) {
    let end = start + lengthAt(OPERATOR, line, start);
    if (end === start)
      while (end < line.length && !WORD_END.test(line.charAt(end))) end = skipPart(line, end);
    const text = line.slice(start, end);
    yield { text, start, end };
    if (/^<<-?$/.test(previous)) delimiters.push(text.replace(/['"\\]/g, ''));
    if (text === '\n') for (const word of delimiters.splice(0)) end = skipLinesTo(word, line, end);
    previous = text;
    start = end + lengthAt(BLANKS, line, end);
  }
}

function lengthAt(pattern: RegExp, line: string, at: number): number {
  pattern.lastIndex = at;
  return pattern.exec(line)?.[0].length ?? 0;
}

/** The end of the character, quotation or substitution at `at`. `closer` ends what holds it. */
function skipPart(line: string, at: number, closer = ''): number {
  const literal = lengthAt(LITERAL, line, at);
  if (literal > 0) return at + literal;
  const char = line.charAt(at);
  if (char === "'" && closer !== '"') return line.indexOf("'", at + 1) + 1 || line.length;
  const isSubstitution = char === '$' && /[({]/.test(line.charAt(at + 1));
  if (!isSubstitution && char !== '"' && !(char === '(' && closer === ')')) return at + 1;
  let end = at + (isSubstitution ? 2 : 1);
  const own = CLOSERS[line.charAt(end - 1)];
  while (end < line.length && line[end] !== own) end = skipPart(line, end, own);
  return end + 1;
}

function skipLinesTo(delimiter: string, line: string, from: number): number {
  let end = from;
  for (const row of line.slice(from).split('\n')) {
    end += row.length + 1;
    if (row.replace(/^\t+/, '') === delimiter) break;
  }
  return end;
}
