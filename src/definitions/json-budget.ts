import { LineError } from './report.js';
import type { Element } from './xml.js';

/**
 * Refuses a document's JSON before it is parsed, when its punctuation alone is over the limit.
 * Parsed, ten megabytes of `{},` would take hundreds.
 */
export class JsonBudget {
  private spent = 0;

  constructor(private readonly maxBytes: number) {}

  spend(text: string, { name, line }: Element): void {
    let inString = false;
    for (let index = 0; index < text.length; index++) {
      const character = text[index] as string;
      if (character === '"') inString = !inString;
      else if (character === '\\') index++;
      else if (!inString && '[]{},:'.includes(character) && ++this.spent > this.maxBytes) {
        throw new LineError(
          line,
          `<${name}> is over the limit of ${this.maxBytes} bytes as JSON. Store the data elsewhere and pass its key.`,
        );
      }
    }
  }
}
