import { readFileSync, statSync } from 'node:fs';
import { quote } from './checks.js';
import { readExtIni } from './ext-ini.js';
import { readPackageJson, readPackageXml } from './manifest.js';
import { pace } from './pace.js';
import type { ParseCache } from './parse-cache.js';
import { emptyFile, type ParsedFile, type ReadContext } from './parsed-file.js';
import { LineError, Report } from './report.js';
import { checkSize, decode, LineCounter, UNREADABLE, UNREADABLE_ADVICE } from './text.js';
import { readWcf } from './wcf.js';
import { parseXml } from './xml.js';

/** Reads a definition file of any format. A fault becomes a problem of the result. */
export async function readFile(
  file: string,
  context: ReadContext,
  cache: ParseCache,
): Promise<ParsedFile> {
  const report = new Report(file);
  try {
    const stats = statSync(file);
    // Reading a pipe or a device might never end.
    if (!stats.isFile()) throw new LineError(1, 'This is not a regular file.');
    checkSize(stats.size);
    const bytes = readFileSync(file);
    return await cache.file(file, bytes, context, () => parse(bytes, report, context));
  } catch (error) {
    report.caught(error);
    return { ...emptyFile(report), failed: true };
  }
}

async function parse(bytes: Buffer, report: Report, context: ReadContext): Promise<ParsedFile> {
  // npm itself reads a package.json as UTF-8.
  if (/\.json$/i.test(report.file)) return readPackageJson(new TextDecoder().decode(bytes), report);
  await pace();
  const text = decode(bytes);
  await pace();
  if (/\.ini(\.\w+)?$/i.test(report.file) && !/\.xml$/i.test(report.file)) {
    return readExtIni(text, report, context);
  }
  const root = await parseXml(text);
  if (root.name === 'package') return readPackageXml(root, report);
  if (root.name !== 'data') {
    throw new LineError(
      root.line,
      `The root element must be <data> or <package>, not ${quote(root.name)}.`,
    );
  }
  if (text.includes(UNREADABLE)) {
    report.warn(
      new LineCounter(text).at(text.indexOf(UNREADABLE)),
      `This line ${UNREADABLE_ADVICE}`,
    );
  }
  return readWcf(root, report, context);
}
