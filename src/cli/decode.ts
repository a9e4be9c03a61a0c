import { decodeBuffer } from 'encoding-sniffer';

/** The text of a file in UTF-8, or in UTF-16 with a BOM. `name` is how an error refers to it. */
export function decodeText(bytes: Buffer, name: string): string {
  // Three bytes hold a BOM, and no <meta charset> of a page that the text holds.
  const text = decodeBuffer(bytes, { defaultEncoding: 'utf-8', maxBytes: 3 });
  const at = text.indexOf('\ufffd');
  if (at < 0) return text;
  const line = text.slice(0, at).split(/\r\n?|\n/).length;
  throw new Error(`${name} is not UTF-8, at line ${line}. Save it as that.`);
}
