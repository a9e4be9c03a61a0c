/** An escape, a quote or a number. */
const TOKEN = /\\.|"|-?\d[\d.eE+-]*/g;

/**
 * Reads JSON that a person or another program wrote. It refuses a whole number that would lose
 * digits, such as an id of 64 bits. Errors start with `subject`, and quote no text, as that may be
 * a password.
 */
export function parseJsonText(text: string, subject: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw new SyntaxError(
      `${subject} is not valid JSON. Put keys and text in double quotes, with commas only between items.`,
    );
  }
  const rounded = /\d{16}/.test(text) && firstRounded(text);
  if (!rounded) return value;
  throw new RangeError(`${subject}: the number ${rounded} would be rounded. Put it in quotes.`);
}

function firstRounded(json: string): string | undefined {
  let isInString = false;
  for (const [token] of json.matchAll(TOKEN)) {
    if (token === '"') isInString = !isInString;
    else if (!isInString && /^-?\d{16,}$/.test(token) && String(Number(token)) !== token)
      return token.slice(0, 80);
  }
  return undefined;
}
