import { readFileSync, statSync } from 'node:fs';
import { show } from '../schedule/error.js';
import { isIni, readExtIni } from './ext-ini.js';
import { readPackageJson, readPackageXml } from './manifest.js';
import type { ParseCache } from './parse-cache.js';
import { emptyFile, type ParsedFile, type ReadContext } from './parsed-file.js';
import { LineError } from './report.js';
import { checkSize, decode, lineWith, UNREADABLE, UNREADABLE_ADVICE } from './text.js';
import { readWcf } from './wcf.js';
import { parseXml } from './xml.js';
import { yieldToRequests } from './yield-to-requests.js';

/** Reads a definition file of any format, or a bundle's copy. A fault becomes a problem of the result. */
export async function readFile(
  context: ReadContext,
  cache: ParseCache,
  copy?: Buffer,
): Promise<ParsedFile> {
  const { report } = context;
  try {
    const bytes = copy ?? readBytes(report.file);
    return await cache.file(bytes, context, () => parse(bytes, context));
  } catch (error) {
    report.caught(error);
    return { ...emptyFile(report), failed: true };
  }
}

function readBytes(file: string): Buffer {
  const stats = statSync(file);
  // Reading a pipe or a device might never end.
  if (!stats.isFile()) throw new LineError(1, 'This is not a regular file.');
  checkSize(stats.size);
  return readFileSync(file);
}

async function parse(bytes: Buffer, context: ReadContext): Promise<ParsedFile> {
  const { report } = context;
  // npm itself reads a package.json as UTF-8.
  if (/\.json$/i.test(report.file)) return readPackageJson(new TextDecoder().decode(bytes), report);
  await yieldToRequests();
  const text = decode(bytes);
  await yieldToRequests();
  if (isIni(report.file)) return readExtIni(text, context);
  const root = await parseXml(text);
  if (root.name === 'package') return readPackageXml(root, report);
  if (root.name !== 'data') {
    throw new LineError(
      root.line,
      `The root element must be <data> or <package>, not ${show(root.name)}.`,
    );
  }
  const unreadable = lineWith(text, UNREADABLE);
  if (unreadable) report.warn(unreadable, `This line ${UNREADABLE_ADVICE}`);
  return readWcf(root, context);
}
